//! Soaks the shards with real QUIC clients on a virtual clock, through churn, loss, changes of port and stalls.
//! The game is an echo: the tick loop sends each datagram back. `SOAK_SECONDS` makes it longer.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{Transmit, rustls::sign::SingleCertAndKey};
use wakeline::{PeerId, Random};

use super::{
    framing::Plain,
    routing::Routing,
    shard::{Arrival, Orders, Packets, Settings, Shard},
};
use crate::{
    connection::GOODBYE,
    native::{
        identity::Identity,
        peer::{
            admission::Admission,
            queue::{PeerEvent, PeerEvents, PeerQueue},
            sender::{Order, Route},
        },
        quic::{
            client::{ClientEvent, QuicClient},
            config::{ALPN, IDLE_TIMEOUT_MS, client_config, server_config, transport},
            connection::PacketSink,
        },
    },
};

const STEP: Duration = Duration::from_millis(10);
const STEPS_PER_SECOND: u32 = 100;
const STEPS_PER_DATAGRAM: u32 = 5;
const ONE_WAY_STEPS: u32 = 3;
const SERVER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 1);

/// How a client's stay ends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Leaves,
    IsKicked,
    Vanishes,
}

/// All that happens to a client follows from its number, so that it is the same with any number of shards.
struct Script {
    arrives: u32,
    changes_port: u32,
    stalls: u32,
    goes: u32,
    exit: Exit,
}

impl Script {
    fn of(number: u32) -> Self {
        let (mut random, arrives) = (Random::new(number.into()), number * STEPS_PER_SECOND / 2);
        let mut after = |seconds: u32| arrives + (seconds * STEPS_PER_SECOND) + random.below(100);
        let exit = [Exit::Leaves, Exit::IsKicked, Exit::Vanishes][number as usize % 3];
        Self { arrives, changes_port: after(3), stalls: after(5), goes: after(10), exit }
    }

    fn is_running(&self, step: u32) -> bool {
        let is_stalled = (self.stalls..self.stalls + STEPS_PER_SECOND).contains(&step);
        !(is_stalled || (self.exit == Exit::Vanishes && step >= self.goes))
    }
}

/// What both ends saw of one client.
#[derive(Debug, Default, PartialEq)]
struct Record {
    sent: usize,
    /// The step in which each datagram was sent, and that in which its echo came.
    echoes: Vec<(u32, u32)>,
    peers: usize,
    /// What the tick loop heard of its end: whether it left, and its goodbye.
    closed: Vec<(bool, Vec<u8>)>,
    has_heard_farewell: bool,
}

#[derive(Default)]
struct Line {
    step: u32,
    loss: f32,
    buffer: Vec<u8>,
    /// The client that is sending, unless the server is.
    from: Option<SocketAddr>,
    /// Each with the step at which it arrives, and the client's address.
    up: Vec<(u32, SocketAddr, Vec<u8>)>,
    down: Vec<(u32, SocketAddr, Vec<u8>)>,
    packets: usize,
}

impl PacketSink for Line {
    fn buffer(&mut self) -> (&mut Vec<u8>, usize) {
        (&mut self.buffer, 1)
    }

    fn send(&mut self, transmit: &Transmit) {
        let client = self.from.unwrap_or(transmit.destination);
        let moment = Random::new(number_at(client).into()).keyed(self.step.into());
        if !moment.keyed(self.from.is_some().into()).chance(self.loss) {
            let lane = if self.from.is_some() { &mut self.up } else { &mut self.down };
            lane.push((self.step + ONE_WAY_STEPS, client, self.buffer[..transmit.size].to_vec()));
        }
        self.packets += 1;
        self.buffer.clear();
    }
}

fn address_of(number: u32, has_moved: bool) -> SocketAddr {
    (Ipv4Addr::from_bits(0x7f01_0000 + number), 1000 + u16::from(has_moved)).into()
}

fn number_at(address: SocketAddr) -> u32 {
    let SocketAddr::V4(address) = address else { unreachable!() };
    address.ip().to_bits() - 0x7f01_0000
}

struct Soak {
    start: Instant,
    line: Line,
    routing: Routing,
    shards: Vec<Shard>,
    admission: Admission,
    events: PeerEvents,
    /// Each with its route, and its client's number once a datagram has told it.
    peers: BTreeMap<u64, (Route, Option<u32>)>,
    clients: BTreeMap<u32, (QuicClient, Script, bool)>,
    records: BTreeMap<u32, Record>,
}

impl Soak {
    fn new(shards: usize, loss: f32) -> Self {
        let (queue, events) = PeerQueue::new();
        let admission = Admission::new(queue, 100);
        let certificate = SingleCertAndKey::from(Identity::generate().unwrap().certify().unwrap());
        let settings = Settings {
            quic: server_config(Arc::new(certificate), &[ALPN], transport()).unwrap(),
            framer: Arc::new(|_| Box::new(Plain)),
            admission: admission.clone(),
        };
        let routing = Routing::new(shards);
        Self {
            start: Instant::now(),
            line: Line { loss, ..Line::default() },
            shards: (0..shards).map(|shard| Shard::new(shard, &routing, &settings)).collect(),
            routing,
            admission,
            events,
            peers: BTreeMap::new(),
            clients: BTreeMap::new(),
            records: BTreeMap::new(),
        }
    }

    fn run(shards: usize, loss: f32, clients: u32) -> Self {
        let mut soak = Self::new(shards, loss);
        let last_time_out = Script::of(clients).goes + IDLE_TIMEOUT_MS / 10 + 5 * STEPS_PER_SECOND;
        soak.run_to(last_time_out, clients);
        soak
    }

    fn run_to(&mut self, end: u32, clients: u32) {
        while self.line.step < end {
            let (step, number) = (self.line.step, self.records.len() as u32);
            if number < clients && Script::of(number).arrives == step {
                let quic = QuicClient::connect(self.now(), SERVER, client_config(None).unwrap().0);
                self.clients.insert(number, (quic.unwrap(), Script::of(number), false));
                self.records.insert(number, Record::default());
            }
            self.run_clients();
            // The whole server stalls for 300 ms in every 7 s.
            if step % 700 < 670 {
                self.run_server();
            }
            self.line.step += 1;
        }
    }

    fn now(&self) -> Instant {
        self.start + STEP * self.line.step
    }

    fn run_clients(&mut self) {
        let (now, step) = (self.now(), self.line.step);
        let arrived = Vec::from_iter(self.line.down.extract_if(.., |(due, ..)| *due <= step));
        self.clients.retain(|_, (_, script, _)| step < script.goes + 3 * STEPS_PER_SECOND);
        for (&number, (quic, script, is_connected)) in &mut self.clients {
            if !script.is_running(step) {
                continue;
            }
            let record = self.records.get_mut(&number).unwrap();
            // QUIC cannot follow a client to another port during its handshake.
            let is_open = record.echoes.first().is_some_and(|&(_, came)| came + 20 < step);
            let address = address_of(number, is_open && step >= script.changes_port);
            for (.., packet) in arrived.iter().filter(|(_, to, _)| *to == address) {
                quic.receive(now, SERVER, packet);
            }
            while let Some(event) = quic.poll() {
                match event {
                    ClientEvent::Connected => *is_connected = true,
                    ClientEvent::Datagram(echo) => {
                        assert_eq!(read(&echo).0, number, "a datagram reached the wrong client");
                        record.echoes.push((read(&echo).1, step));
                    }
                    ClientEvent::Ended(cause) => {
                        *is_connected = false;
                        record.has_heard_farewell = cause.to_string().contains("out you go");
                    }
                }
            }
            if script.exit == Exit::Leaves && step == script.goes {
                quic.connection.close(now, GOODBYE, b"bye");
                *is_connected = false;
            } else if *is_connected && (step + number).is_multiple_of(STEPS_PER_DATAGRAM) {
                quic.connection.queue(now, [number, step].map(u32::to_le_bytes).concat().into());
                record.sent += 1;
            }
            self.line.from = Some(address);
            quic.flush(now, &mut self.line);
        }
        self.line.from = None;
    }

    fn run_server(&mut self) {
        let (now, step) = (self.now(), self.line.step);
        let mut dealt = Vec::from_iter(self.shards.iter().map(|_| Packets::default()));
        for (_, from, packet) in self.line.up.extract_if(.., |(due, ..)| *due <= step) {
            dealt[self.routing.shard_of(&packet)]
                .push(Arrival { at: now, from, to: None }, &packet);
        }
        for (shard, packets) in self.shards.iter_mut().zip(&mut dealt) {
            shard.receive(now, packets, &mut self.line);
        }
        let mut orders = self.tick();
        for (shard, orders) in self.shards.iter_mut().zip(&mut orders) {
            shard.obey(now, orders, &mut self.line);
            shard.run_timers(now, &mut self.line);
        }
    }

    fn tick(&mut self) -> Vec<Orders> {
        let mut orders = Vec::from_iter(self.shards.iter().map(|_| Orders::default()));
        self.events.drain(|event, bytes| match event {
            PeerEvent::Opened(peer, route, _) => _ = self.peers.insert(peer.0, (route, None)),
            PeerEvent::Datagram(PeerId(peer), _) => {
                let Some((Route::Quic { shard, slot, .. }, known)) = self.peers.get_mut(&peer)
                else {
                    return;
                };
                let (number, sent) = read(bytes);
                match known.replace(number) {
                    Some(known) => assert_eq!(known, number, "two clients share a peer"),
                    None => self.records.get_mut(&number).unwrap().peers += 1,
                }
                let script = Script::of(number);
                if script.exit == Exit::IsKicked && sent >= script.goes {
                    orders[*shard].push((*slot, PeerId(peer), Order::Close), b"out you go");
                    self.peers.remove(&peer);
                } else {
                    orders[*shard].push((*slot, PeerId(peer), Order::Send), bytes);
                }
            }
            PeerEvent::Closed { peer, has_left, .. } => {
                if let Some((_, Some(number))) = self.peers.remove(&peer.0) {
                    self.records.get_mut(&number).unwrap().closed.push((has_left, bytes.into()));
                }
            }
        });
        orders
    }

    fn assert_nothing_is_left(&self) {
        assert!(self.peers.is_empty() && self.shards.iter().all(Shard::is_empty));
        assert_eq!(self.admission.connections(), 0);
    }
}

fn read(datagram: &[u8]) -> (u32, u32) {
    let (&[number, step], _) = datagram.as_chunks() else { panic!("a datagram has changed") };
    (u32::from_le_bytes(number), u32::from_le_bytes(step))
}

/// Two come in each second.
fn clients() -> u32 {
    2 * std::env::var("SOAK_SECONDS").map_or(12, |seconds| seconds.parse().unwrap())
}

#[test]
fn every_client_keeps_its_peer_and_ends_as_it_should_with_any_number_of_shards() {
    let soaks = [1, 2, 5].map(|shards| Soak::run(shards, 0.0, 12));
    for soak in &soaks {
        soak.assert_nothing_is_left();
        assert_eq!(soak.records, soaks[0].records);
    }
    for (&number, record) in &soaks[0].records {
        let exit = Script::of(number).exit;
        let closed = match exit {
            Exit::Leaves => vec![(true, b"bye".to_vec())],
            Exit::IsKicked => vec![],
            Exit::Vanishes => vec![(false, vec![])],
        };
        assert_eq!((record.peers, &record.closed), (1, &closed), "client {number}");
        assert_eq!(record.has_heard_farewell, exit == Exit::IsKicked);
        // Only those that were in flight at the change of port, the stall and the end.
        assert!(record.sent > 150 && record.sent - record.echoes.len() <= 16, "{record:?}");
    }
}

#[test]
fn acknowledgements_ride_with_datagrams() {
    let soak = Soak::run(1, 0.0, 6);
    let datagrams: usize = soak.records.values().map(|record| 2 * record.sent).sum();
    assert!(soak.line.packets < datagrams * 115 / 100, "{} for {datagrams}", soak.line.packets);
}

#[test]
fn clients_play_through_loss_and_leave_nothing_behind() {
    let soak = Soak::run(3, 0.1, clients());
    soak.assert_nothing_is_left();
    // A handshake that loses three round trips in a row runs out of time, which at this loss about 1% do.
    let joined = soak.records.iter().filter(|(_, record)| record.peers > 0);
    assert!(joined.clone().count() * 100 >= soak.records.len() * 97);
    for (&number, record) in joined {
        let script = Script::of(number);
        let late =
            record.echoes.iter().filter(|(sent, _)| *sent > script.goes - 2 * STEPS_PER_SECOND);
        assert!(record.peers == 1 && late.count() >= 15, "client {number}: {record:?}");
    }
    let sum = |count: fn(&Record) -> usize| soak.records.values().map(count).sum::<usize>();
    // Of 81% that the loss leaves.
    assert!(sum(|it| it.echoes.len()) > sum(|it| it.sent) * 72 / 100);
}

#[test]
fn the_tick_loops_last_farewell_goes_out_although_datagrams_have_come_since_it_ended() {
    let mut soak = Soak::new(1, 0.0);
    soak.run_to(100, 1);
    soak.events = PeerQueue::new().1;
    soak.run_to(120, 1);
    let (peer, (Route::Quic { slot, .. }, _)) = soak.peers.pop_first().unwrap() else {
        unreachable!()
    };
    let (mut orders, now) = (Orders::default(), soak.now());
    orders.push((slot, PeerId(peer), Order::Close), b"out you go");
    soak.shards[0].obey(now, &mut orders, &mut soak.line);
    soak.run_to(140, 1);
    assert!(soak.records[&0].has_heard_farewell);
}
