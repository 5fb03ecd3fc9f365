//! TLS, with certificates and keys in PEM files.

use std::io;
use std::net::TcpStream;
use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{
    ClientConfig, ClientConnection, ConfigBuilder, ConfigSide, RootCertStore, ServerConfig, ServerConnection,
    StreamOwned, WantsVerifier, WantsVersions,
};

use super::Duplex;

fn certificates(path: &str) -> io::Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|cause| unreadable(path, cause))?;
    if found.is_empty() { Err(unreadable(path, "it holds no certificate in PEM format")) } else { Ok(found) }
}

fn unreadable(path: &str, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot read {path}: {cause}"))
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider is a large C build")]
fn with_ring<Side: ConfigSide>(
    builder: fn(Arc<CryptoProvider>) -> ConfigBuilder<Side, WantsVersions>,
) -> io::Result<ConfigBuilder<Side, WantsVerifier>> {
    builder(Arc::new(ring::default_provider())).with_safe_default_protocol_versions().map_err(io::Error::other)
}

pub fn server_config(certificate_file: &str, key_file: &str) -> io::Result<Arc<ServerConfig>> {
    let key = PrivateKeyDer::from_pem_file(key_file).map_err(|cause| unreadable(key_file, cause))?;
    let config = with_ring(ServerConfig::builder_with_provider)?
        .with_no_client_auth()
        .with_single_cert(certificates(certificate_file)?, key);
    config
        .map(Arc::new)
        .map_err(|cause| io::Error::other(format!("cannot use {key_file} with {certificate_file}: {cause}")))
}

pub fn accept(socket: TcpStream, config: &Arc<ServerConfig>) -> io::Result<Box<dyn Duplex>> {
    Ok(Box::new(StreamOwned::new(ServerConnection::new(Arc::clone(config)).map_err(io::Error::other)?, socket)))
}

/// Trusts the authorities in `trust_file`, or else those of the operating system.
pub fn connect(socket: TcpStream, host: &str, trust_file: Option<&str>) -> io::Result<Box<dyn Duplex>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(
        trust_file.map_or_else(|| Ok(rustls_native_certs::load_native_certs().certs), certificates)?,
    );
    let config = with_ring(ClientConfig::builder_with_provider)?.with_root_certificates(roots).with_no_client_auth();
    let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
    Ok(Box::new(StreamOwned::new(ClientConnection::new(Arc::new(config), name).map_err(io::Error::other)?, socket)))
}
