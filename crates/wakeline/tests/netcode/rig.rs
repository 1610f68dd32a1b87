//! A server and clients joined by a carrier from outside the library, with no latency, and every byte in the open.

use std::time::Duration;

use wakeline::{Carrier, Client, Input, PeerId, Rules, Server, ServerConfig};

#[derive(Default)]
pub struct Tray(pub Vec<(PeerId, Vec<u8>)>);

impl Carrier for Tray {
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.0.push((peer, datagram.into()));
    }
}

/// Each client's peer is its number.
pub struct Rig<I> {
    pub server: Server<I>,
    pub clients: Vec<Client<I>>,
    pub inputs: Vec<I>,
    /// All that the server has sent.
    pub sent: Tray,
    pub ticks: u64,
}

impl<I: Input> Rig<I> {
    pub fn new(rules: Rules<I>, clients: usize) -> Self {
        let mut rig = Self {
            clients: (0..clients).map(|_| Client::new(rules.clone(), "").unwrap()).collect(),
            server: Server::new(rules, ServerConfig::default()).unwrap(),
            inputs: vec![I::default(); clients],
            sent: Tray::default(),
            ticks: 0,
        };
        rig.run(30);
        rig
    }

    pub fn now(&self) -> Duration {
        Duration::from_secs(self.ticks) / 60
    }

    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.ticks += 1;
            let (now, read) = (self.now(), self.sent.0.len());
            for (index, (client, input)) in self.clients.iter_mut().zip(&self.inputs).enumerate() {
                client.update(now, input.clone());
                while let Some(datagram) = client.transmit() {
                    self.server.receive(now, PeerId(index as u64), datagram);
                }
            }
            self.server.tick(now, &mut self.sent);
            for (peer, datagram) in &self.sent.0[read..] {
                self.clients
                    .get_mut(peer.0 as usize)
                    .into_iter()
                    .for_each(|it| it.receive(now, datagram));
            }
        }
    }

    /// The clients whose datagrams have held these bytes, starting at any bit.
    pub fn who_got(&self, bytes: [u8; 6]) -> Vec<usize> {
        let wanted = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let holds = |datagram: &[u8]| {
            let bits = datagram
                .iter()
                .chain(&[0])
                .flat_map(|byte| (0..8).map(move |bit| u64::from(byte >> bit & 1)));
            bits.scan(0, |window, bit| {
                *window = *window >> 1 | bit << 47;
                Some(*window)
            })
            .any(|window| window == wanted)
        };
        let got = |&client: &usize| {
            self.sent.0.iter().any(|(peer, datagram)| peer.0 == client as u64 && holds(datagram))
        };
        (0..self.clients.len()).filter(got).collect()
    }
}
