//! What a player gets among 150 boats on a link that cannot carry them all. Run with `--nocapture` to see the figures.

use std::{collections::BTreeMap, time::Duration};

use wakeline::{
    Client, ClientStats, Point, Random, Server, ServerConfig, Stick, Wire,
    ground::{Ground, Site},
    sim::{Link, Load, Session},
};
use wakeline_bench::{
    Boat, CELL_SIZE, PACKET_OVERHEAD_BYTES, Pawn, Players, TICK_RATE, Workload, rules,
};

const BOATS: usize = 150;
const CELLS: u32 = 3;
const RATES: [u32; 3] = [3000, 6000, 12_000];
const QUEUES: [u32; 2] = [8000, 256_000];
const LAND_BYTES: usize = 100_000;
const CHUNK_METRES: f32 = 16.0;
const CHUNKS: usize = 144;

/// It does not compress, so its size on the wire is known.
#[derive(Wire, Clone, Default)]
struct Dug(Vec<u8>);

impl Ground for Dug {
    type Edit = u64;

    fn apply(&mut self, &seed: &u64, _: &Site) -> bool {
        let mut random = Random::new(seed);
        self.0.resize_with(LAND_BYTES.div_ceil(CHUNKS), || random.bits() as u8);
        self.0[0] = seed as u8;
        true
    }
}

fn fast() -> Link {
    Link::new(Duration::from_millis(100)).with_overhead(PACKET_OVERHEAD_BYTES as u32)
}

fn slow(rate: u32, queue: u32) -> Link {
    fast().with_bandwidth(rate).with_queue(queue)
}

fn cases() -> impl Iterator<Item = (u32, u32)> {
    RATES.into_iter().flat_map(|rate| QUEUES.map(|queue| (rate, queue)))
}

/// One player, among boats that the server steers.
struct Harbour {
    session: Session<Stick>,
    players: Players<Boat>,
    /// The share of boats that are corrected in each tick.
    gusts: f32,
}

impl Harbour {
    fn new(workload: Workload, has_land: bool) -> Self {
        let rules = rules::<Boat>(CELLS).ground::<Dug>(CHUNK_METRES, 4.0);
        let mut server = Server::new(rules.clone(), ServerConfig::default().with_seed(1)).unwrap();
        let world = server.world_mut();
        for _ in 0..BOATS {
            let boat = Boat::anywhere(CELLS, world.random());
            world.spawn(boat);
        }
        let across = (CELLS as f32 * CELL_SIZE / CHUNK_METRES) as usize;
        for chunk in (0..CHUNKS).filter(|_| has_land) {
            let at = [chunk % across, chunk / across].map(|it| (it as f32 + 0.5) * CHUNK_METRES);
            world.edit_ground::<Dug>(Point::ORIGIN + at, 0.0, &(chunk as u64)).unwrap();
        }
        let mut harbour = Self {
            session: Session::new(server, fast()),
            players: Players::new(workload, 1),
            gusts: if workload == Workload::Frantic { 0.35 } else { 0.0 },
        };
        harbour.run(5.0, |_| {});
        harbour.session.join(Client::new(rules, "").unwrap());
        harbour
    }

    fn run(&mut self, seconds: f32, mut each: impl FnMut(&mut Session<Stick>)) {
        for _ in 0..(seconds * TICK_RATE as f32) as u32 {
            let world = self.session.server_mut().world_mut();
            let boats: Vec<_> =
                world.iter::<Boat>().map(|(actor, boat)| (actor, boat.clone())).collect();
            let mut own = Stick::NEUTRAL;
            for (index, (actor, boat)) in boats.into_iter().enumerate() {
                let stick = self.players.controls(index, &boat);
                match world.player_of(actor) {
                    Some(_) => own = stick,
                    None => world.set_input(actor, stick),
                }
                if world.player_of(actor).is_none() && world.random().chance(self.gusts) {
                    world.get_mut::<Boat>(actor).unwrap().velocity[0] += 0.1;
                }
            }
            self.session.tick(|_, _| own);
            each(&mut self.session);
        }
    }

    /// How many seconds it takes until the client is as wanted.
    fn run_until(&mut self, is_done: impl Fn(&Client<Stick>) -> bool) -> f32 {
        let start = self.session.now();
        while !is_done(self.session.client(0)) {
            assert!((self.session.now() - start).as_secs() < 300, "it never happened");
            self.run(0.05, |_| {});
        }
        (self.session.now() - start).as_secs_f32()
    }

    fn counts(&self) -> (ClientStats, [Load; 2]) {
        (self.session.client(0).stats(), self.session.loads(0))
    }

    fn assert_exact(&self) {
        assert_eq!(self.session.audit().first_mismatch, None);
        assert_eq!(self.session.client(0).stats().desyncs, 0);
    }
}

fn has_whole_view(client: &Client<Stick>) -> bool {
    let view = client.confirmed();
    view.len() == BOATS + 1 && client.link().coarse_actors == 0
}

fn percentile(mut delays: Vec<Duration>, share: f32) -> Duration {
    delays.sort_unstable();
    delays[(delays.len() as f32 * share) as usize]
}

/// A minute is measured, from 10 seconds after the link became slow. Those go on finding that out, and on draining
/// what was sent meanwhile.
fn holds_the_table(workload: Workload, joins_slowly: bool) {
    const SECONDS: f32 = 60.0;
    for (rate, queue) in cases() {
        let mut harbour = Harbour::new(workload, false);
        let mut whole = 0;
        if !joins_slowly {
            harbour.run(5.0, |_| {});
            whole = harbour.counts().1[0].sent_bytes / 5;
        }
        harbour.session.set_link(0, slow(rate, queue));
        let at_first = harbour.counts().0.confirmed_ticks;
        harbour.run(10.0, |_| {});
        let (before, loads_before) = harbour.counts();
        let lost = (10.0 - (before.confirmed_ticks - at_first) as f32 / TICK_RATE as f32).max(0.0);
        let (mut delays, mut inexact) = (Vec::new(), 0);
        harbour.run(SECONDS, |session| {
            let [down, up] = session.loads(0);
            delays.push(down.queue_delay + up.queue_delay);

            let client = session.client(0);
            inexact += usize::from(client.confirmed().me().is_some_and(|me| !client.is_exact(me)));
        });
        let (after, loads) = harbour.counts();
        let confirmed =
            (after.confirmed_ticks - before.confirmed_ticks) as f32 / (SECONDS * TICK_RATE as f32);
        let sent = [0, 1].map(|way| {
            (loads[way].sent_bytes - loads_before[way].sent_bytes) as f32 / SECONDS / rate as f32
        });
        let checksums = after.checksums_verified - before.checksums_verified;
        let (delay, longest) = (percentile(delays.clone(), 0.95), percentile(delays, 0.999));
        let seen = harbour.session.client(0).confirmed().len();

        harbour.session.set_link(0, fast());
        let recovery = harbour.run_until(has_whole_view);
        println!(
            "{workload:?} ({whole} B/s) at {rate} B/s with a queue of {queue}: {lost:.1} s lost at first, then {confirmed:.3} confirmed, {checksums} checksums, \
             {sent:.2?} sent, {delay:.0?} of queue and {longest:.1?} at worst, whole again in {recovery:.1} s"
        );

        assert!(
            confirmed >= 0.95
                && checksums as f32 >= 0.9 * SECONDS
                && inexact == 0
                && seen == BOATS + 1
        );
        assert!(sent[0] <= 1.1 && sent[1] <= 1.1 && delay.as_millis() <= 250 && recovery <= 5.0);
        harbour.assert_exact();
    }
}

#[test]
fn play_goes_on_when_the_link_collapses() {
    holds_the_table(Workload::Frantic, false);
}

#[test]
#[ignore = "it takes minutes without a release build, so `.ci/full` runs it"]
fn play_goes_on_in_a_pileup() {
    holds_the_table(Workload::Pileup, false);
}

#[test]
fn play_begins_on_a_link_that_is_slow_already() {
    holds_the_table(Workload::Twitch, true);
}

#[test]
fn land_comes_at_the_spare_rate_while_play_goes_on() {
    for (rate, queue) in cases() {
        let mut harbour = Harbour::new(Workload::Twitch, true);
        harbour.session.set_link(0, slow(rate, queue));
        let seconds =
            harbour.run_until(|client| client.confirmed().ground::<Dug>().cells().len() == CHUNKS);
        let (stats, [down, _]) = harbour.counts();
        // The spare rate is what the link carries beyond all that is not the land itself.
        let spare = rate as f32
            - (down.sent_bytes - down.dropped_bytes - LAND_BYTES as u64) as f32 / seconds;
        let slowness = seconds / (LAND_BYTES as f32 / spare);
        let confirmed = stats.confirmed_ticks as f32 / (seconds * TICK_RATE as f32);
        let seen = harbour.session.client(0).confirmed().len();
        println!(
            "at {rate} B/s with a queue of {queue}: {seconds:.1} s, or {slowness:.2} times its size over the spare {spare:.0} B/s, \
             with {confirmed:.2} confirmed and {seen} boats seen"
        );

        assert!(slowness <= 1.5 && spare >= 0.4 * rate as f32 && seen == BOATS + 1);
        harbour.run(5.0, |_| {});
        assert_eq!(harbour.session.client(0).link().loading, None);
        harbour.assert_exact();
    }
}

#[test]
fn random_loss_is_not_taken_for_a_slow_link() {
    for (loss, jitter) in [(0.05, 0), (0.25, 0), (0.05, 30), (0.25, 100)] {
        let mut harbour = Harbour::new(Workload::Frantic, false);
        let link = Link::new(Duration::from_millis(150 + 2 * jitter))
            .with_jitter(Duration::from_millis(jitter));
        harbour.session.set_link(0, link.with_loss(loss));
        harbour.run(120.0, |session| {
            let link = session.client(0).link();
            assert_eq!(
                (link.down_limit, link.up_limit, link.coarse_actors),
                (None, None, 0),
                "{loss} {jitter}"
            );
        });
        let (stats, _) = harbour.counts();
        assert!(
            has_whole_view(harbour.session.client(0)) && stats.restarts == 0,
            "{loss} {jitter}"
        );
        harbour.assert_exact();
    }
}

/// A jump is a move of over a metre, a quarter of a boat, from one drawn frame to the next at 60 a second.
#[test]
fn no_boat_jumps_as_cells_become_coarse_and_exact_again() {
    let mut harbour = Harbour::new(Workload::Frantic, false);
    harbour.run(3.0, |_| {});
    let (mut drawn, mut longest, mut most_coarse) = (BTreeMap::new(), 0.0_f32, 0);
    for link in [
        slow(12_000, 8000),
        slow(9000, 8000),
        slow(6000, 8000),
        slow(4500, 8000),
        slow(3000, 8000),
        fast(),
    ] {
        harbour.session.set_link(0, link);
        harbour.run(10.0, |session| {
            most_coarse = most_coarse.max(session.client(0).link().coarse_actors);

            let view = session.client_mut(0).view();
            assert_eq!(view.len(), BOATS + 1);
            for (actor, boat) in view.iter::<Boat>() {
                let Some(before) = drawn.insert(actor, boat.at) else { continue };
                let [x, y] = view.offset(before, boat.at);

                longest = longest.max(x.hypot(y));
            }
        });
    }
    println!("the longest move was {longest:.2} m, with up to {most_coarse} boats coarse");
    assert!(longest < 1.0 && most_coarse > 100 && drawn.len() == BOATS + 1);
    assert!(has_whole_view(harbour.session.client(0)));
}
