//! QUIC, tuned for small datagrams, and the threads that it runs on.

use std::{
    io,
    net::{SocketAddr, UdpSocket},
    num::NonZero,
    sync::{Arc, LazyLock, OnceLock, Weak},
    thread,
    time::Duration,
};

use quinn::{
    AckFrequencyConfig, ClientConfig, Endpoint, EndpointConfig, ServerConfig, TokioRuntime,
    TransportConfig, VarInt,
    crypto::rustls::{QuicClientConfig, QuicServerConfig},
    rustls::{self, crypto::CryptoProvider, server::ResolvesServerCert, version::TLS13},
};
use quinn_proto::RandomConnectionIdGenerator;
use tokio::runtime::{Builder, Runtime};

use super::{
    congestion::FlooredCubic,
    socket::{CountingSocket, bind},
    trust::KeyVerifier,
};
use crate::{Error, ServerKey};

pub(super) const ALPN: &[u8] = b"wakeline";
/// Fits the smallest packet that QUIC allows a path to have.
pub(crate) const DATAGRAM_BYTES: usize = 1150;
/// About two full frames. A longer queue would put old bulk data ahead of the next frame.
pub(super) const SEND_QUEUE_BYTES: usize = 10 * 1024;
const RECEIVE_QUEUE_BYTES: usize = 64 * 1024;
/// A client that is silent for longer opens a new connection when it comes back.
pub(super) const IDLE_TIMEOUT_MS: u32 = 20_000;
const SERVER_SOCKET_BUFFER_BYTES: usize = 4 << 20;

/// An endpoint, and its socket for as long as that is open.
type Bound = (Endpoint, Weak<CountingSocket>);

/// One for the whole process, so that a thousand bots do not start a thousand.
pub(crate) fn runtime() -> Result<&'static Runtime, Error> {
    static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        // One core is left for the simulation.
        let workers =
            thread::available_parallelism().map_or(1, NonZero::get).saturating_sub(1).clamp(1, 4);
        Builder::new_multi_thread()
            .worker_threads(workers)
            .thread_name("wakeline-net")
            .on_thread_start(yield_to_the_simulation)
            .enable_all()
            .build()
    });
    RUNTIME.as_ref().map_err(|cause| Error::system(cause.to_string()))
}

/// When cores run short, a datagram can better wait a millisecond than a tick can. Only on Linux is this for one thread.
fn yield_to_the_simulation() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with only a C compiler"
)]
pub(super) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(super) fn transport() -> TransportConfig {
    // The core has acknowledgements of its own, so QUIC's are needed only for its congestion control.
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(10))
        .max_ack_delay(Some(Duration::from_millis(100)));
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        .congestion_controller_factory(Arc::new(FlooredCubic))
        .mtu_discovery_config(None)
        .ack_frequency_config(Some(acks))
        .datagram_send_buffer_size(SEND_QUEUE_BYTES)
        .datagram_receive_buffer_size(Some(RECEIVE_QUEUE_BYTES));
    transport
}

/// A connection id goes in every packet, so each end asks for as short a one as it can use.
fn endpoint(
    socket: UdpSocket,
    id_bytes: usize,
    server: Option<ServerConfig>,
) -> Result<Bound, Error> {
    let _inside = runtime()?.enter();
    let mut config = EndpointConfig::default();
    config.cid_generator(move || Box::new(RandomConnectionIdGenerator::new(id_bytes)));
    let socket = quinn::Runtime::wrap_udp_socket(&TokioRuntime, socket).map_err(Error::system)?;
    let socket = Arc::new(CountingSocket::new(socket));
    let watched = Arc::downgrade(&socket);
    let endpoint =
        Endpoint::new_with_abstract_socket(config, server, socket, Arc::new(TokioRuntime));
    Ok((endpoint.map_err(Error::system)?, watched))
}

pub(super) fn server_endpoint(address: SocketAddr, config: ServerConfig) -> Result<Bound, Error> {
    let socket = bind(address, socket2::Type::DGRAM)?;
    // The system may grant less, which only makes a burst likelier to lose packets.
    _ = socket.set_recv_buffer_size(SERVER_SOCKET_BUFFER_BYTES);
    endpoint(socket.into(), 4, Some(config))
}

pub(super) fn server_config(
    certificates: Arc<dyn ResolvesServerCert>,
    protocols: &[&[u8]],
    transport: TransportConfig,
) -> Result<ServerConfig, Error> {
    let builder = rustls::ServerConfig::builder_with_provider(provider().into())
        .with_protocol_versions(&[&TLS13]);
    let mut tls =
        builder.map_err(Error::system)?.with_no_client_auth().with_cert_resolver(certificates);
    tls.alpn_protocols = protocols.iter().map(|name| name.to_vec()).collect();
    let mut config = ServerConfig::with_crypto(Arc::new(
        QuicServerConfig::try_from(tls).map_err(Error::system)?,
    ));
    config.transport_config(transport.into());
    Ok(config)
}

pub(crate) fn client_endpoint(
    server: SocketAddr,
    expected: Option<ServerKey>,
) -> Result<(Endpoint, Arc<KeyVerifier>), Error> {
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
    let mut config =
        ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(Error::system)?));
    config.transport_config(transport().into());
    let any: SocketAddr =
        if server.is_ipv6() { ([0_u16; 8], 0).into() } else { ([0_u8; 4], 0).into() };
    let (mut endpoint, _) = endpoint(UdpSocket::bind(any).map_err(Error::system)?, 0, None)?;
    endpoint.set_default_client_config(config);
    Ok((endpoint, verifier))
}
