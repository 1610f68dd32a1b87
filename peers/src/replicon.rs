//! Plays a workload on bevy_replicon over a simulated link, and counts what it costs.
//!
//! Replicon leaves reliability to its transport. What a transport would add for that is not counted.

use std::{collections::BTreeMap, time::Duration};

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_replicon::{bytes::Bytes, prelude::*};
use cpu_time::ThreadTime;
use wakeline::{Random, sim::Link};
use wakeline_bench::{
    Boat, PACKET_OVERHEAD_BYTES, Players, SETTLING_TIME, TICK_RATE, Walker, Workload,
};

use crate::{
    Cost,
    forms::{Payload, Replicable},
    game::{self, Sea, Shown, Steer},
};

pub const PACKET_BYTES: usize = 1200;

#[derive(Clone, Copy)]
pub enum Form {
    Plain,
    Packed,
}

/// The messages on their way in one direction.
struct Pipe {
    link: Link,
    channels: Vec<Channel>,
    random: Random,
    /// By when they are due: the client, the channel and the bytes.
    in_flight: BTreeMap<Duration, Vec<(usize, usize, Bytes)>>,
    /// For each client: when its last reliable message is due, and its bytes in this tick.
    lanes: Vec<(Duration, usize)>,
    bytes: usize,
    packets: usize,
}

impl Pipe {
    fn new(link: Link, channels: &[Channel], players: usize, random: Random) -> Self {
        let lanes = vec![Default::default(); players];
        Self {
            link,
            channels: channels.into(),
            random,
            in_flight: BTreeMap::new(),
            lanes,
            bytes: 0,
            packets: 0,
        }
    }

    fn send(&mut self, now: Duration, client: usize, channel: usize, bytes: Bytes) {
        let (last_reliable, unsent) = &mut self.lanes[client];
        *unsent += bytes.len();
        let mut due = self.link.trip(&mut self.random).map(|trip| now + trip);
        if self.channels[channel] != Channel::Unreliable {
            *last_reliable = due.unwrap_or(now + self.link.round_trip * 3 / 2).max(*last_reliable);
            due = Some(*last_reliable);
        }
        if let Some(due) = due {
            self.in_flight.entry(due).or_default().push((client, channel, bytes));
        }
    }

    /// All that one client was sent in a tick shares as few packets as it can.
    fn count_tick(&mut self, counts: bool) {
        for unsent in
            self.lanes.iter_mut().map(|(_, unsent)| std::mem::take(unsent)).filter(|_| counts)
        {
            self.bytes += unsent;
            self.packets += unsent.div_ceil(PACKET_BYTES);
        }
    }

    fn arrivals(&mut self, now: Duration) -> Vec<(usize, usize, Bytes)> {
        self.in_flight.extract_if(..=now, |_, _| true).flat_map(|(_, messages)| messages).collect()
    }

    /// Payload and wire bytes, for each client and second.
    fn rates(&self, seconds: u32) -> [f64; 2] {
        let wire = self.bytes as f64 + PACKET_OVERHEAD_BYTES * self.packets as f64;
        [self.bytes as f64, wire].map(|bytes| bytes / self.lanes.len() as f64 / f64::from(seconds))
    }
}

pub fn run(workload: Workload, form: Form, players: usize, seconds: u32, seed: u64) -> Cost {
    fn of<P: Replicable>(
        workload: Workload,
        form: Form,
        players: usize,
        seconds: u32,
        seed: u64,
    ) -> Cost {
        match form {
            Form::Plain => measure(workload, players, seconds, seed, |pawn: &P, _| pawn.plain()),
            Form::Packed => measure(workload, players, seconds, seed, P::packed),
        }
    }
    match workload {
        Workload::Walkers => of::<Walker>(workload, form, players, seconds, seed),
        _ => of::<Boat>(workload, form, players, seconds, seed),
    }
}

fn measure<P: Replicable, S: Payload>(
    workload: Workload,
    players: usize,
    seconds: u32,
    seed: u64,
    form: fn(&P, f32) -> S,
) -> Cost {
    let mut server = game::server(workload.cells(players), players, seed, form);
    let mut clients: Vec<_> =
        (0..players).map(|_| (game::client::<P, S>(), P::input(&default()))).collect();
    let entities: Vec<_> =
        server.world().resource::<Sea<P>>().players.iter().map(|it| it.client).collect();
    let seats: EntityHashMap<_> = entities.iter().copied().zip(0..).collect();
    let (channels, random) = (server.world().resource::<RepliconChannels>(), Random::new(seed));
    let mut up = Pipe::new(workload.link(), channels.client_channels(), players, random.keyed(0));
    let mut down = Pipe::new(workload.link(), channels.server_channels(), players, random.keyed(1));
    let (mut people, mut server_time, mut seen) =
        (Players::<P>::new(workload, seed), Duration::ZERO, 0);

    let settling = SETTLING_TIME.as_secs() as u32 * TICK_RATE;
    for tick in 0..settling + seconds * TICK_RATE {
        let (now, counts) = (Duration::from_secs(tick.into()) / TICK_RATE, tick >= settling);
        let mut has_work = vec![false; players];
        for (client, channel, bytes) in down.arrivals(now) {
            clients[client]
                .0
                .world_mut()
                .resource_mut::<ClientMessages>()
                .insert_received(channel, bytes);
            has_work[client] = true;
        }
        for (seat, (client, held)) in clients.iter_mut().enumerate() {
            let pawn = &server.world().resource::<Sea<P>>().players[seat].pawn;
            let input = P::input(&people.controls(seat, pawn));
            if std::mem::replace(held, input.clone()) != input {
                client.world_mut().write_message(Steer(input));
                has_work[seat] = true;
            }
            // An update with nothing to do sends nothing, and would only slow the run.
            if has_work[seat] {
                client.update();
                for (channel, bytes) in
                    client.world_mut().resource_mut::<ClientMessages>().drain_sent()
                {
                    up.send(now, seat, channel, bytes);
                }
            }
        }

        let (arrivals, start) = (up.arrivals(now), ThreadTime::now());
        let mut messages = server.world_mut().resource_mut::<ServerMessages>();
        arrivals.into_iter().for_each(|(seat, channel, bytes)| {
            messages.insert_received(entities[seat], channel, bytes)
        });
        server.update();
        let elapsed = start.elapsed();
        for (client, channel, bytes) in
            server.world_mut().resource_mut::<ServerMessages>().drain_sent()
        {
            down.send(now, seats[&client], channel, bytes);
        }
        [&mut up, &mut down].into_iter().for_each(|pipe| pipe.count_tick(counts));
        if counts {
            server_time += elapsed;
            let world = clients[tick as usize % players].0.world_mut();
            seen += world.query::<&Shown<S>>().iter(world).count();
        }
    }
    Cost {
        visible: seen as f64 / f64::from(seconds * TICK_RATE),
        down: down.rates(seconds),
        up: up.rates(seconds),
        server_ms: server_time.as_secs_f64() * 1000.0 / f64::from(seconds),
    }
}
