//! Binds a server's sockets, for UDP and TCP alike.

use std::{io, net::SocketAddr};

use socket2::{Domain, Socket, Type};

use crate::error::Error;

/// The host `[::]` means every interface, of IPv4 too.
pub(crate) fn bind(address: SocketAddr, kind: Type) -> Result<Socket, Error> {
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::AddrInUse => Error::PortInUse { address },
        _ => Error::Listen { address, cause },
    };
    let is_everywhere = address.is_ipv6() && address.ip().is_unspecified();
    let socket = match Socket::new(Domain::for_address(address), kind, None) {
        // This machine has no IPv6.
        Err(_) if is_everywhere => return bind(([0; 4], address.port()).into(), kind),
        socket => socket.map_err(failed)?,
    };
    if is_everywhere {
        socket.set_only_v6(false).map_err(failed)?;
    }
    // Without this a restart would wait for the last run's connections to expire. On Windows it would let others share the port.
    if kind == Type::STREAM && cfg!(unix) {
        socket.set_reuse_address(true).map_err(failed)?;
    }
    socket.bind(&address.into()).map_err(failed)?;
    Ok(socket)
}
