//! Runs a server inside its one player's frames, so that a game can be played alone where there are no threads.

use std::time::Duration;

use wakeline::{Carrier, Client, Input, PeerId, Server};

/// After a longer stall the world just goes on from where it was.
pub(crate) const MAX_CATCH_UP: Duration = Duration::from_millis(250);
pub(crate) const PLAYER: PeerId = PeerId(0);

pub(crate) struct Offline<I> {
    pub(crate) server: Server<I>,
    last_tick: Duration,
}

/// Hands the server's datagrams straight to the client.
struct Direct<'a, I> {
    client: &'a mut Client<I>,
    now: Duration,
}

impl<I: Input> Carrier for Direct<'_, I> {
    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        self.client.receive(self.now, datagram);
    }

    fn is_local(&self, _: PeerId) -> bool {
        true
    }
}

impl<I: Input> Offline<I> {
    pub(crate) fn new(mut server: Server<I>) -> Self {
        server.trust(PLAYER);
        Self { server, last_tick: Duration::ZERO }
    }

    pub(crate) fn run_to(&mut self, now: Duration, client: &mut Client<I>) {
        self.last_tick = self.last_tick.max(now.saturating_sub(MAX_CATCH_UP));
        while self.last_tick + self.server.tick_duration() <= now {
            self.last_tick += self.server.tick_duration();
            self.server.tick(self.last_tick, &mut Direct { client, now: self.last_tick });
        }
    }
}
