//! The warehouse's guarantees, tested on files whose rows are lines of text.

mod bucket;
mod concurrency;
mod faults;
mod guards;
mod lab;
mod objects;
mod random;
mod through_thrift;
mod transactional;

pub(crate) use through_thrift::serve;
