//! Links are measured over any carrier. This one is like TCP: it loses nothing, so what is sent again holds up the rest.

use std::{collections::VecDeque, time::Duration};

use wakeline::{Carrier, Client, PeerId, Point, Random, Server, ServerConfig};

use crate::{
    game::*,
    links::{Driven, drive},
};

const TRIP: Duration = Duration::from_millis(50);

struct Stream {
    now: Duration,
    /// Bytes a second.
    rate: u32,
    loss: f32,
    random: Random,
    busy_until: Duration,
    in_flight: VecDeque<(Duration, Vec<u8>)>,
}

impl Stream {
    fn new(rate: u32, loss: f32, seed: u64) -> Self {
        Self {
            now: Duration::ZERO,
            rate,
            loss,
            random: Random::new(seed),
            busy_until: Duration::ZERO,
            in_flight: VecDeque::new(),
        }
    }

    fn arrived(&mut self) -> Option<(Duration, Vec<u8>)> {
        self.in_flight.pop_front_if(|(at, _)| *at <= self.now)
    }
}

impl Carrier for Stream {
    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        self.busy_until = self.busy_until.max(self.now)
            + Duration::from_secs(datagram.len() as u64 + 55) / self.rate;
        // The next packet shows that one was lost. If the repeat is lost too, only a time-out does.
        let (mut arrives, mut wait) = (self.busy_until + TRIP, 3 * TRIP);
        while self.random.chance(self.loss) {
            arrives += wait;
            wait *= 2;
        }
        let after = self.in_flight.back().map_or(Duration::ZERO, |&(at, _)| at);
        self.in_flight.push_back((arrives.max(after), datagram.into()));
    }

    fn room(&self, _: PeerId) -> usize {
        4000
    }

    fn max_datagram(&self) -> usize {
        16_000
    }
}

/// Plays for so many seconds among pucks that take 15 kB/s. `each` sees the client after every tick, and how far behind it is.
fn play(rate: u32, loss: f32, seconds: u64, mut each: impl FnMut(u64, &Client<Controls>, u64)) {
    let rules = rules().grid(32.0, 2).server_only::<Driven>().referee(drive);
    let mut server = Server::new(rules.clone(), ServerConfig::default()).unwrap();
    for index in 0..42 {
        let puck = server
            .world_mut()
            .spawn(Puck { at: Point::new(f64::from(index) * 2.1, 16.0), shots: 0 });
        server.world_mut().insert(puck, Driven);
    }
    let mut client = Client::new(rules, "").unwrap();
    let (mut down, mut up) = (Stream::new(rate, loss, 1), Stream::new(rate, loss, 2));
    for tick in 1..=60 * seconds {
        let now = Duration::from_secs(tick) / 60;
        (down.now, up.now) = (now, now);
        while let Some((at, datagram)) = down.arrived() {
            client.receive(at, &datagram);
        }
        client.update(now, stick(0.0, if tick / 20 % 2 == 0 { 0.1 } else { -0.1 }));
        while let Some(datagram) = client.transmit() {
            up.send(PeerId(0), datagram);
        }
        while let Some((at, datagram)) = up.arrived() {
            server.receive(at, PeerId(0), &datagram);
        }
        server.tick(now, &mut down);
        each(tick / 60, &client, tick - client.confirmed().tick());
    }
    assert_eq!((client.ended(), client.stats().desyncs), (None, 0));
}

#[test]
fn a_slow_stream_whose_datagrams_may_be_larger_than_its_room_is_followed() {
    play(4000, 0.0, 30, |second, client, behind| {
        let limit = client.link().down_limit;
        assert!(second < 12 || behind < 30 && limit.is_some(), "{behind} {limit:?} at {second}");
    });
}

#[test]
fn a_fast_stream_that_stalls_to_send_again_is_not_taken_for_a_slow_one() {
    for loss in [0.01, 0.05] {
        let mut slow_ticks = 0;
        play(10_000_000, loss, 300, |_, client, _| {
            let link = client.link();
            slow_ticks += u32::from(link.down_limit.or(link.up_limit).is_some());
        });
        assert_eq!(slow_ticks, 0, "at {loss}");
    }
}
