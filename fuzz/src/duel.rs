//! A real server and a real client, with a saboteur on each direction.

use std::time::Duration;

use wakeline::{Carrier, Client, Input, PeerId, PlayerKey, Rules, Server, ServerConfig};

use crate::Saboteur;

#[derive(Default)]
struct Tray(Vec<Vec<u8>>);

impl Carrier for Tray {
    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        self.0.push(datagram.into());
    }
}

pub(crate) struct Duel<'a, I> {
    pub(crate) server: Server<I>,
    pub(crate) client: Client<I>,
    pub(crate) peer: PeerId,
    pub(crate) now: Duration,
    saboteurs: [Saboteur<'a>; 2],
}

impl<'a, I: Input> Duel<'a, I> {
    /// The client is an admin. The first saboteur is on its way up.
    pub(crate) fn new(rules: Rules<I>, config: ServerConfig, saboteurs: [Saboteur<'a>; 2]) -> Self {
        let (mut server, mut client) =
            (Server::new(rules.clone(), config).unwrap(), Client::new(rules, "Fuzz").unwrap());
        server.trust(PeerId(0));
        client.set_key(PlayerKey([7; 16]));
        Self { server, client, peer: PeerId(0), now: Duration::ZERO, saboteurs }
    }

    pub(crate) fn tick(&mut self, input: I) {
        let ([up, down], mut tray) = (&mut self.saboteurs, Tray::default());
        self.now += self.server.tick_duration();
        self.client.update(self.now, input);
        while let Some(datagram) = self.client.transmit() {
            up.tamper(datagram)
                .iter()
                .for_each(|datagram| self.server.receive(self.now, self.peer, datagram));
        }
        self.server.tick(self.now, &mut tray);
        for datagram in tray.0.iter().flat_map(|datagram| down.tamper(datagram)) {
            self.client.receive(self.now, &datagram);
        }
    }
}
