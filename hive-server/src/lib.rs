//! HiveServer2's protocol over `datafusion-hive`: a [`Server`], and a [`Client`] of any such server.
//!
//! Bytes pass three layers. A *transport* (SASL frames or HTTP, perhaps inside TLS) carries messages and tells who
//! sent them. *Thrift* turns them into requests. The *service* keeps sessions and operations, and knows no sockets,
//! so a client can also call it within one process.
//!
//! A [`MetastoreServer`] listens for the clients of Hive's metastore. `hive-catalog` answers their calls.

mod client;
mod config;
mod connection;
mod metastore;
mod passwords;
mod server;
mod service;
mod thrift;
mod transport;

pub use client::{Client, ClientError, ResultColumn, Statement, Url};
pub use metastore::MetastoreServer;
pub use passwords::hash_password;
pub use server::Server;
pub use thrift::types::TypeId;
