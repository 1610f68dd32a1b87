//! The settings of QUIC and TLS. The defaults suit bulk streams, and a game sends small datagrams that soon go stale.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use quinn_proto::{
    ClientConfig, ServerConfig, TransportConfig, VarInt,
    crypto::rustls::{QuicClientConfig, QuicServerConfig},
    rustls::{self, crypto::CryptoProvider, server::ResolvesServerCert, version::TLS13},
};

use super::{ack_delay::LateAcks, congestion::FlooredCubic, verifier::KeyVerifier};
use crate::{error::Error, key::ServerKey};

pub(crate) const ALPN: &[u8] = b"wakeline";
/// Fits the smallest packet that QUIC allows a path to have.
pub(crate) const DATAGRAM_BYTES: usize = 1150;
/// About two full frames. A longer queue would put old bulk data ahead of the next frame.
pub(crate) const SEND_QUEUE_BYTES: usize = 10 * 1024;
const RECEIVE_QUEUE_BYTES: usize = 64 * 1024;
/// A client that is silent for longer opens a new connection when it comes back.
pub(crate) const IDLE_TIMEOUT_MS: u32 = 20_000;
pub(crate) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with only a C compiler"
)]
pub(crate) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(crate) fn transport() -> TransportConfig {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        .congestion_controller_factory(Arc::new(FlooredCubic))
        .mtu_discovery_config(None)
        .datagram_send_buffer_size(SEND_QUEUE_BYTES)
        .datagram_receive_buffer_size(Some(RECEIVE_QUEUE_BYTES));
    transport
}

pub(crate) fn server_config(
    certificates: Arc<dyn ResolvesServerCert>,
    protocols: &[&[u8]],
    transport: TransportConfig,
) -> Result<ServerConfig, Error> {
    let builder = rustls::ServerConfig::builder_with_provider(provider().into())
        .with_protocol_versions(&[&TLS13]);
    let mut tls =
        builder.map_err(Error::system)?.with_no_client_auth().with_cert_resolver(certificates);
    tls.alpn_protocols = protocols.iter().map(|name| name.to_vec()).collect();
    let tls = QuicServerConfig::try_from(tls).map_err(Error::system)?;
    let mut config = ServerConfig::with_crypto(Arc::new(LateAcks(Arc::new(tls))));
    config.transport_config(transport.into());
    Ok(config)
}

pub(crate) fn client_config(
    expected: Option<ServerKey>,
) -> Result<(ClientConfig, Arc<KeyVerifier>), Error> {
    let provider = provider();
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Arc::new(KeyVerifier { expected, presented: OnceLock::new(), algorithms });
    let mut tls = rustls::ClientConfig::builder_with_provider(provider.into())
        .with_protocol_versions(&[&TLS13])
        .map_err(Error::system)?
        .dangerous()
        .with_custom_certificate_verifier(verifier.clone())
        .with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.into()];
    let tls = QuicClientConfig::try_from(tls).map_err(Error::system)?;
    let mut config = ClientConfig::new(Arc::new(LateAcks(Arc::new(tls))));
    config.transport_config(transport().into());
    Ok((config, verifier))
}
