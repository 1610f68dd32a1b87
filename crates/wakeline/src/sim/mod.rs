//! A server and its clients on a simulated network, in virtual time. One seed repeats a run exactly.
//!
//! ```
//! use std::time::Duration;
//! use wakeline::{Client, Point, Rules, Server, ServerConfig, Step, Stick, Wire, sim::{Link, Session}};
//!
//! #[derive(Wire, Clone, Default)]
//! struct Walker { #[wire(position)] at: Point }
//!
//! let rules = Rules::new("walk", 1)
//!     .component(|me: &mut Walker, step: &Step<Stick>| me.at += step.input().direction())
//!     .on_join(|world, player| world.spawn_for(player, Walker::default()));
//! let link = Link::new(Duration::from_millis(150)).with_loss(0.05);
//! let mut session = Session::new(Server::new(rules.clone(), ServerConfig::default())?, link);
//! session.join(Client::new(rules, "Ada")?);
//! session.run(Duration::from_secs(10), |_, _| Stick::new(1.0, 0.0));
//! assert!(session.audit().states_compared > 1000);
//! assert_eq!(session.audit().mismatches, 0);
//! # Ok::<(), wakeline::RulesError>(())
//! ```

mod audit;
mod keeping;
mod network;
mod problem;
mod trial;
mod verdict;
mod witness;

use std::{collections::VecDeque, fmt, mem, ops::Range, time::Duration};

pub use audit::Audit;
use audit::Auditor;
use keeping::Keeper;
use network::{Datagram, Pipe, client_at};
pub use network::{Lane, Link, Load};
pub use problem::{Failure, Problem};
pub use trial::Trial;
use witness::Witness;

use crate::{
    client::Client,
    input::Input,
    math::Random,
    server::{
        Server,
        carrier::{Carrier, PeerId},
    },
};

/// A client is never further behind than this, unless the link is slower than any game can bear.
const AUDITED_SECONDS: u64 = 30;

/// How many datagrams wait for a frozen client, as in a socket's buffer. Any more are lost.
const MAX_UNREAD: usize = 1024;

/// One client, with the faults of the computer and the link that it is on.
struct Machine<I> {
    client: Client<I>,
    /// Its number, and above that how often its address has changed.
    peer: PeerId,
    link: Link,
    clock: DriftingClock,
    frozen_until: Duration,
    unread: VecDeque<Datagram>,
    /// The time between its frames and when its next is, unless it runs one in each tick.
    pace: Option<(Duration, Duration)>,
}

impl<I> Machine<I> {
    /// The time of its next frame before `end`. Without a pace of its own it takes the one that is `unpaced`.
    fn next_frame(&mut self, unpaced: &mut Option<Duration>, end: Duration) -> Option<Duration> {
        match &mut self.pace {
            None => unpaced.take(),
            Some((interval, next)) => (*next < end).then(|| mem::replace(next, *next + *interval)),
        }
    }
}

#[derive(Clone, Copy)]
struct DriftingClock {
    /// When its rate was last set, and what it showed then.
    since: (Duration, Duration),
    rate: f64,
}

impl DriftingClock {
    fn at(&self, now: Duration) -> Duration {
        let elapsed = now.saturating_sub(self.since.0);
        self.since.1 + if self.rate == 1.0 { elapsed } else { elapsed.mul_f64(self.rate) }
    }
}

/// What the server gets or sends in one tick. It is one buffer, as a socket's is, so that the
/// server's time does not include fetching the simulated network's scattered memory.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    datagrams: Vec<(PeerId, Range<usize>)>,
}

impl Carrier for Batch {
    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.datagrams.push((peer, self.bytes.len()..self.bytes.len() + datagram.len()));
        self.bytes.extend_from_slice(datagram);
    }
}

/// Runs a server and its clients together, and compares every actor that a client sees with the
/// server's at every confirmed tick. Clients are numbered from zero, as they join, and any other number panics.
pub struct Session<I> {
    server: Server<I>,
    machines: Vec<Machine<I>>,
    link: Link,
    up: Pipe,
    down: Pipe,
    inbox: Batch,
    arrival_times: Vec<Duration>,
    outbox: Batch,
    auditor: Auditor,
    /// Only a trial has one.
    witness: Option<Box<Witness>>,
    keeper: Option<Keeper>,
    has_paced_clients: bool,
    ticks: u64,
    stalled_until: Duration,
}

impl<I: Input> Session<I> {
    /// A session whose clients will join over `link`. The server's seed also drives the network.
    pub fn new(server: Server<I>, link: Link) -> Self {
        let random = Random::new(server.world().seed()).keyed(u64::MAX - 1);
        Self {
            server,
            machines: Vec::new(),
            link,
            up: Pipe::new(random.keyed(0)),
            down: Pipe::new(random.keyed(1)),
            inbox: Batch::default(),
            arrival_times: Vec::new(),
            outbox: Batch::default(),
            auditor: Auditor::default(),
            witness: None,
            keeper: None,
            has_paced_clients: false,
            ticks: 0,
            stalled_until: Duration::ZERO,
        }
    }

    /// Adds a client, which starts to join at the next tick, and gives its number.
    pub fn join(&mut self, client: Client<I>) -> usize {
        let clock = DriftingClock { since: Default::default(), rate: 1.0 };
        self.machines.push(Machine {
            client,
            peer: PeerId(self.machines.len() as u64),
            link: self.link,
            clock,
            frozen_until: Duration::ZERO,
            unread: VecDeque::new(),
            pace: None,
        });
        self.machines.len() - 1
    }

    /// Has a client say goodbye.
    pub fn leave(&mut self, client: usize) {
        let goodbye = self.machines[client].client.leave();
        self.auditor.hash_datagram(self.machines[client].peer, &goodbye);
        self.up.send(self.now(), self.machines[client].link, self.machines[client].peer, &goodbye);
    }

    /// Changes one client's link, for the datagrams sent from now on.
    pub fn set_link(&mut self, client: usize, link: Link) {
        self.machines[client].link = link;
    }

    /// Has a client's datagrams come from a new address, and loses those that go to the old one.
    /// Only a client with a [key](Client::set_key) gets over it.
    pub fn change_address(&mut self, client: usize) {
        self.machines[client].peer.0 += 1 << 32;
    }

    /// Makes a client's clock run at a rate from now on: 1.01 is 1% fast. It is clamped to between 0.5 and 2.
    pub fn set_clock_rate(&mut self, client: usize, rate: f64) {
        let (now, clock) = (self.now(), &mut self.machines[client].clock);
        let rate = if rate.is_nan() { 1.0 } else { rate.clamp(0.5, 2.0) };
        *clock = DriftingClock { since: (now, clock.at(now)), rate };
    }

    /// Has a client run so many frames a second from now on, from 1 to 1,000, and not one in each of the server's ticks.
    /// Its `input` is then asked for in each of those frames.
    pub fn set_frame_rate(&mut self, client: usize, frames_per_second: u32) {
        self.machines[client].pace =
            Some((Duration::from_secs(1) / frames_per_second.clamp(1, 1000), self.now()));
        self.has_paced_clients = true;
    }

    /// Has a client run no frames for a while. Its datagrams wait for it.
    pub fn freeze(&mut self, client: usize, duration: Duration) {
        self.machines[client].frozen_until = self.now() + duration;
    }

    /// Has the server run no ticks for a while. It then goes on from where it was.
    pub fn stall_server(&mut self, duration: Duration) {
        self.stalled_until = self.now() + duration;
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.time_at(2 * self.ticks)
    }

    /// The server.
    pub fn server(&self) -> &Server<I> {
        &self.server
    }

    /// The server, to change.
    pub fn server_mut(&mut self) -> &mut Server<I> {
        &mut self.server
    }

    /// Every client, in the order in which they joined.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = &Client<I>> {
        self.machines.iter().map(|machine| &machine.client)
    }

    /// One client, by its number.
    pub fn client(&self, client: usize) -> &Client<I> {
        &self.machines[client].client
    }

    /// The same, to draw its view or to send with.
    pub fn client_mut(&mut self, client: usize) -> &mut Client<I> {
        &mut self.machines[client].client
    }

    /// What a client's link has been given by the server, and then by the client.
    pub fn loads(&self, client: usize) -> [Load; 2] {
        assert!(client < self.machines.len(), "there is no client {client}");
        [&self.down, &self.up].map(|pipe| pipe.load(client, self.now()))
    }

    /// What comparing the clients with the server has found so far.
    pub fn audit(&self) -> &Audit {
        &self.auditor.audit
    }

    /// Runs ticks for `duration`. See [`tick`](Self::tick).
    pub fn run(&mut self, duration: Duration, mut input: impl FnMut(usize, &mut Client<I>) -> I) {
        let end = self.now() + duration;
        while self.now() < end {
            self.tick(&mut input);
        }
    }

    /// Runs one frame of each client, or as many as its [frame rate](Self::set_frame_rate) has, with the input that `input` gives for it, then one tick of the server, unless they are stopped.
    pub fn tick(&mut self, input: impl FnMut(usize, &mut Client<I>) -> I) {
        self.tick_timed(input, |server_work| server_work());
    }

    /// As [`tick`](Self::tick), but all the server's work is handed to `timer`, which must call it once.
    #[doc(hidden)]
    pub fn tick_timed(
        &mut self,
        input: impl FnMut(usize, &mut Client<I>) -> I,
        timer: impl FnOnce(&mut dyn FnMut()),
    ) {
        self.run_clients(input);
        self.ticks += 1;
        let now = self.now();
        if now <= self.stalled_until {
            return timer(&mut || {});
        }
        self.inbox.bytes.clear();
        while let Some(Datagram { arrives, peer, bytes, .. }) = self.up.receive(now) {
            self.inbox.send(peer, &bytes);
            self.arrival_times.push(arrives);
        }
        timer(&mut || {
            for ((peer, range), at) in
                self.inbox.datagrams.drain(..).zip(self.arrival_times.drain(..))
            {
                self.server.receive(at, peer, &self.inbox.bytes[range]);
            }
            self.server.tick(now, &mut self.outbox);
        });
        for (peer, range) in self.outbox.datagrams.drain(..) {
            self.auditor.hash_datagram(peer, &self.outbox.bytes[range.clone()]);
            if let Some(machine) = self.machines.get(client_at(peer)) {
                self.down.send(now, machine.link, peer, &self.outbox.bytes[range]);
            }
        }
        self.outbox.bytes.clear();
        self.record_server();
        if let Some(witness) = &mut self.witness {
            witness.after_tick(&mut self.server, now, &mut self.auditor.audit);
        }
        if let Some(keeper) = &mut self.keeper {
            keeper.after_tick(&mut self.server);
        }
    }

    fn run_clients(&mut self, mut input: impl FnMut(usize, &mut Client<I>) -> I) {
        // Half a tick apart, because real clients are not in phase with their server.
        let (middle, end) = (self.time_at(2 * self.ticks + 1), self.time_at(2 * self.ticks + 2));
        let rules = self.server.rules();
        let kinds = &rules.kinds;
        let deliver = |machine: &mut Machine<I>, auditor: &mut Auditor, datagram| {
            let Datagram { arrives, peer, bytes, .. } = datagram;
            if peer != machine.peer {
                return;
            }
            let mut compare =
                |tick, world: &_, loose: &_| auditor.compare(kinds, tick, world, loose);
            machine.client.receive_observed(machine.clock.at(arrives), &bytes, &mut compare);
        };
        while let Some(datagram) =
            self.down.receive(if self.has_paced_clients { end } else { middle })
        {
            let machine = &mut self.machines[client_at(datagram.peer)];
            if machine.pace.is_none()
                && middle >= machine.frozen_until.max(datagram.arrives)
                && machine.unread.is_empty()
            {
                deliver(machine, &mut self.auditor, datagram);
            } else if machine.unread.len() < MAX_UNREAD {
                machine.unread.push_back(datagram);
            }
        }
        for (index, machine) in self.machines.iter_mut().enumerate() {
            let mut unpaced = Some(middle);
            while let Some(now) = machine.next_frame(&mut unpaced, end) {
                if now < machine.frozen_until {
                    continue;
                }
                while let Some(datagram) = machine.unread.pop_front_if(|it| it.arrives <= now) {
                    deliver(machine, &mut self.auditor, datagram);
                }
                let Machine { client, peer, link, clock, .. } = machine;
                let input = input(index, client);
                if let Some(witness) = &mut self.witness {
                    witness.before_update(index, client, clock.at(now), &input);
                }
                client.update(clock.at(now), input);
                while let Some(datagram) = client.transmit() {
                    self.auditor.hash_datagram(*peer, datagram);
                    self.up.send(now, *link, *peer, datagram);
                }
                if let Some(witness) = &mut self.witness {
                    witness.after_update(rules, (index, client), now, &mut self.auditor.audit);
                }
            }
        }
    }

    fn witness(&mut self) -> &mut Witness {
        self.witness.as_mut().expect("a trial's session has one")
    }

    fn record_server(&mut self) {
        let world = self.server.world();
        let audited = self
            .machines
            .iter()
            .filter(|machine| {
                machine.frozen_until < self.now() + Duration::from_secs(AUDITED_SECONDS)
            })
            .map(|machine| &machine.client)
            .filter(|client| !client.is_light() && client.ended().is_none());
        let oldest_unconfirmed =
            audited.map(|client| client.confirmed().tick() + 1).min().unwrap_or(u64::MAX);
        let horizon = world
            .tick()
            .saturating_sub(AUDITED_SECONDS * u64::from(self.server.rules().timing.tick_rate()));
        self.auditor.record(world.tick(), world, oldest_unconfirmed.max(horizon));
    }

    fn time_at(&self, half_ticks: u64) -> Duration {
        let half_ticks_per_second = 2 * self.server.rules().timing.tick_rate();
        Duration::from_secs(half_ticks) / half_ticks_per_second
    }
}

impl<I> fmt::Debug for Session<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("clients", &self.machines.len())
            .field("ticks", &self.ticks)
            .finish_non_exhaustive()
    }
}
