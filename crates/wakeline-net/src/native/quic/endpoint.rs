//! Opens QUIC endpoints: one for a host, and one for each of a client's attempts to connect.

use std::{
    net::{SocketAddr, UdpSocket},
    sync::{Arc, Weak},
};

use quinn::{Endpoint, EndpointConfig, ServerConfig, TokioRuntime};
use quinn_proto::RandomConnectionIdGenerator;

use super::{
    config::client_config,
    runtime::runtime,
    socket::{CountingSocket, bind},
    verifier::KeyVerifier,
};
use crate::{error::Error, key::ServerKey};

const SERVER_SOCKET_BUFFER_BYTES: usize = 4 << 20;

/// An endpoint, and its socket for as long as that is open.
type Bound = (Endpoint, Weak<CountingSocket>);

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

pub(crate) fn server_endpoint(address: SocketAddr, config: ServerConfig) -> Result<Bound, Error> {
    let socket = bind(address, socket2::Type::DGRAM)?;
    // The system may grant less, which only makes a burst likelier to lose packets.
    _ = socket.set_recv_buffer_size(SERVER_SOCKET_BUFFER_BYTES);
    endpoint(socket.into(), 4, Some(config))
}

pub(crate) fn client_endpoint(
    server: SocketAddr,
    expected: Option<ServerKey>,
) -> Result<(Endpoint, Arc<KeyVerifier>), Error> {
    let (config, verifier) = client_config(expected)?;
    let any: SocketAddr =
        if server.is_ipv6() { ([0_u16; 8], 0).into() } else { ([0_u8; 4], 0).into() };
    let (mut endpoint, _) = endpoint(UdpSocket::bind(any).map_err(Error::system)?, 0, None)?;
    endpoint.set_default_client_config(config);
    Ok((endpoint, verifier))
}
