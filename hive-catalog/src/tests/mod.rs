//! The warehouse's guarantees, tested on files whose rows are lines of text.

mod concurrency;
mod faults;
mod guards;
mod lab;
mod random;
mod transactional;
