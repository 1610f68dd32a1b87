//! A carrier of one's own: plain UDP on loopback. It has no encryption, so it only shows the shape.

use std::{
    error::Error,
    net::{SocketAddr, UdpSocket},
    time::Duration,
};

use wakeline::{
    Carrier, Client, PeerId, PlayerKey, Point, Rules, Server, ServerConfig, Step, Stick, Wire,
};

#[derive(Wire, Clone, Default)]
struct Walker(#[wire(position)] Point);

struct Udp {
    socket: UdpSocket,
    /// A peer is its place here. A real carrier would bound the list.
    addresses: Vec<SocketAddr>,
}

impl Udp {
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(PeerId, usize)> {
        let (len, from) = self.socket.recv_from(buffer).ok()?;
        let index = self.addresses.iter().position(|&known| known == from).unwrap_or_else(|| {
            self.addresses.push(from);
            self.addresses.len() - 1
        });
        Some((PeerId(index as u64), len))
    }
}

impl Carrier for Udp {
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        // An error is a lost datagram, and must not stop the other clients.
        _ = self.socket.send_to(datagram, self.addresses[peer.0 as usize]);
    }
}

fn bind() -> std::io::Result<UdpSocket> {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.set_nonblocking(true).map(|()| socket)
}

fn main() -> Result<(), Box<dyn Error>> {
    let rules = Rules::new("walk", 1)
        .component(|me: &mut Walker, step: &Step<Stick>| me.0 += step.input().direction())
        .on_join(|world, player| world.spawn_for(player, Walker::default()));
    let mut server = Server::new(rules.clone(), ServerConfig::default())?;
    let mut carrier = Udp { socket: bind()?, addresses: Vec::new() };
    let (mut client, mut socket) = (Client::new(rules, "Ada")?, bind()?);
    client.set_key(PlayerKey(*b"make this random"));

    let mut buffer = [0; 1500];
    for tick in 0..600 {
        let now = Duration::from_secs(tick) / 60;
        if tick == 200 {
            // A new port, as when a router forgets the old one.
            socket = bind()?;
        }
        while let Ok(len) = socket.recv(&mut buffer) {
            client.receive(now, &buffer[..len]);
        }
        client.update(now, Stick::new(1.0, 0.0));
        while let Some(datagram) = client.transmit() {
            socket.send_to(datagram, carrier.socket.local_addr()?)?;
        }
        while let Some((peer, len)) = carrier.receive(&mut buffer) {
            server.receive(now, peer, &buffer[..len]);
        }
        server.tick(now, &mut carrier);
    }
    let (stats, tick) = (client.stats(), client.confirmed().tick());
    println!(
        "At tick {tick}, from {} addresses: {} checksums verified",
        carrier.addresses.len(),
        stats.checksums_verified
    );
    assert!(tick > 500 && stats.desyncs == 0 && server.world().players().len() == 1);
    Ok(())
}
