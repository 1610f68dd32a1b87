//! Finds the address at which others on the local network reach this machine.

use std::net::{IpAddr, SocketAddr};

use crate::{invite::Invite, key::ServerKey};

impl Invite {
    /// The invite to a server that listens on `address`. For every interface, it names the local network's.
    pub(crate) fn to(address: SocketAddr, key: ServerKey) -> Self {
        let ip = if address.ip().is_unspecified() { local_network_ip() } else { address.ip() };
        Self { host: ip.to_string(), port: address.port(), key: Some(key) }
    }
}

/// The address of the interface that has the default route, so not of a container's bridge.
fn local_network_ip() -> IpAddr {
    let interfaces =
        netdev::get_interfaces().into_iter().filter(|it| it.is_oper_up() && !it.is_loopback());
    let addresses =
        interfaces.flat_map(|it| it.ip_addrs().into_iter().map(move |ip| (it.default, ip)));
    let is_link_local = |ip: &IpAddr| match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    let best = addresses
        .filter(|(_, ip)| !is_link_local(ip))
        .min_by_key(|&(is_default, ip)| (!is_default, ip.is_ipv6()));
    best.map_or([127, 0, 0, 1].into(), |(_, ip)| ip)
}
