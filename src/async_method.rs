//! Implements a method of one of DataFusion's `async_trait` traits, in a way that compiles quickly.

/// Forwards the trait's method to an inherent one that returns a `BoxFuture`.
///
/// `#[async_trait]` proves the future `Send` under the method's lifetime bounds, where the compiler caches nothing;
/// for one that holds a `LogicalPlan` that takes about ten seconds. The inherent method has no such bounds.
/// Name a lifetime for `self` and for each reference, in order.
macro_rules! async_method {
    (fn $name:ident<$($life:lifetime),+>(&$own:lifetime self $(, $argument:ident: $ty:ty)* $(,)?) -> $output:ty = $inherent:ident) => {
        fn $name<$($life,)+ 'future>(&$own self $(, $argument: $ty)*) -> futures::future::BoxFuture<'future, $output>
        where
            $($life: 'future,)+
            Self: 'future,
        {
            self.$inherent($($argument),*)
        }
    };
}

pub(crate) use async_method;
