//! One way of a clean link with a round trip of 150 ms.

use std::{collections::VecDeque, time::Duration};

use wakeline::{Carrier, PeerId};

const ONE_WAY: Duration = Duration::from_millis(75);

/// A `Session` compares each client with the server as it receives, which takes far longer than the client's own work.
#[derive(Default)]
pub struct Line {
    now: Duration,
    in_flight: VecDeque<(Duration, PeerId, Vec<u8>)>,
}

impl Carrier for Line {
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.in_flight.push_back((self.now + ONE_WAY, peer, datagram.into()));
    }
}

impl Line {
    pub fn arrivals(&mut self, now: Duration) -> Vec<(Duration, PeerId, Vec<u8>)> {
        self.now = now;
        std::iter::from_fn(|| self.in_flight.pop_front_if(|(due, ..)| *due <= now)).collect()
    }
}
