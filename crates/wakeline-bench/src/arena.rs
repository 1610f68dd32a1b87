//! The arena example as a workload. People's keys and mice move its soldiers, and each shot is aimed at an enemy's head
//! just as that is drawn. It counts the shots that hit, and whatever a client gets of an enemy whom the rules hide.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::atomic::AtomicBool,
};

use arena::{
    senses::sees,
    soldier::{Button, Controls, GAIT, RIFLE_RELOAD, Soldier},
    weapons::{Sign, rifle_hit},
};
use wakeline::{
    Client, Interact, PlayerId, Point3, Referee, Rules, View,
    input::{Aim, Buttons, CoarseAim, Private},
    math,
    sim::Session,
};
use wakeline_rapier::{Level, Part, Ray};

use crate::{
    Actions, Drawn, DrawnError, Hands, Person, Report, Scenario, Source, TICK_RATE, report::Meter,
};

/// Each client draws at one of these, in turn.
const FRAME_RATES: [u32; 4] = [30, 60, 75, 144];
/// What a client draws or hears is less than so many frames older than the last that it has.
const LATE_FRAMES: usize = 10;

/// How the arena's shots and its hiding did.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Fight {
    /// The shots that the server fired. Each was aimed at a head.
    pub shots: u64,
    /// Those that it judged to hit one.
    pub hits: u64,
    /// How many times a client's confirmed world or its picture had an enemy whom the rules hid, or it heard one's shot.
    pub leaks: u64,
    /// How many times an enemy was hidden from a client, in a frame that it was checked for.
    pub hidden: u64,
}

fn count_shots(world: &mut Interact<Controls>) {
    for soldier in world.awake_where::<Soldier>(|it| it.rifle_reload == RIFLE_RELOAD) {
        let is_hit = rifle_hit(world, soldier).is_some_and(|hit| hit.part == Part::Head);
        world.defer(move |world| {
            let fight = world.resource_mut::<Fight>();
            fight.shots += 1;
            fight.hits += u64::from(is_hit);
        });
    }
}

/// The life in which a soldier was last brought to the keep.
#[derive(Clone, PartialEq)]
struct Brought(u8);

/// Recorded people cannot steer by this level, and from its own spawns they would hardly ever meet an enemy.
fn bring_to_the_keep(world: &mut Referee<Controls>) {
    for actor in world.actors_with::<Soldier>() {
        let life = Brought(world.get::<Soldier>(actor).expect("it was found by that").lives);
        if world.get(actor) != Some(&life) {
            let side = if world.random().chance(0.5) { 6.0 } else { -6.0 };
            let at = Point3::new(world.random().between(-11.0..11.0).into(), side, 0.05);
            world.get_mut::<Soldier>(actor).expect("it was found by that").body.at = at;
            world.insert(actor, life);
        }
    }
}

/// The line to an enemy's head that is in plain sight, with no other enemy in the way.
fn line_to_a_head(view: &View<'_>, level: &Level) -> Option<Ray> {
    let me = view.get::<Soldier>(view.me()?).filter(|me| me.is_alive() && me.rifle_reload == 0)?;
    let from = GAIT.eye(me.body.at);
    let enemies = || {
        view.iter::<Soldier>().map(|(_, it)| it).filter(|it| it.team != me.team && it.is_alive())
    };
    enemies().find_map(|enemy| {
        let head = GAIT.eye(enemy.body.at);
        let [x, y, z] = head - from;
        let line =
            Ray { from, aim: Aim::new(math::atan2(y, x), math::atan2(z, math::hypot(x, y))) };
        let first = enemies()
            .filter_map(|it| line.meets(&GAIT, it.body.at, f32::MAX))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        (level.is_clear(from, head) && first?.0 == Part::Head).then_some(line)
    })
}

struct Gunner {
    source: Source<Hands>,
    hands: Hands,
    buttons: Buttons<Button>,
    /// Whether the person has pulled the trigger since their last shot. The shot waits for a head to aim at.
    wants_to_fire: bool,
}

impl Gunner {
    fn controls(&mut self, client: &mut Client<Controls>, level: &Level) -> Controls {
        let jumps = self.hands.actions.contains(Actions::JUMP);
        self.buttons.update(if jumps { Button::JUMP } else { Button::empty() });
        let (aim, buttons) = (CoarseAim::new(self.hands.aim), self.buttons);
        let mut controls = Controls { stick: self.hands.keys, aim, buttons, ..Controls::default() };
        let view = client.view();
        if self.wants_to_fire
            && let Some(line) = line_to_a_head(&view, level)
        {
            self.wants_to_fire = false;
            controls.buttons.tap(Button::RIFLE);
            controls.sight = Private::new(line);
        }
        controls
    }
}

/// The numbers of the soldiers that the rules hid from each player, as each of the last frames ended.
#[derive(Default)]
struct Hidden(VecDeque<(u64, BTreeMap<PlayerId, BTreeSet<u8>>)>);

impl Hidden {
    fn note(&mut self, world: &Referee<Controls>) {
        let from = |player| {
            let unseen =
                world.iter::<Soldier>().filter(|&(soldier, _)| !sees(world, player, soldier));
            (player, unseen.map(|(_, it)| it.number).collect())
        };
        self.0.push_front((world.tick(), world.players().map(from).collect()));
        self.0.truncate(TICK_RATE as usize);
    }

    fn check(&self, client: &mut Client<Controls>, fight: &mut Fight) {
        let confirmed = client.confirmed();
        let (tick, Some(player)) = (confirmed.tick(), confirmed.player()) else { return };
        let frames = self.0.iter().skip_while(|(end, _)| *end > tick).take(LATE_FRAMES);
        let frames: Vec<_> = frames.filter_map(|(_, hidden)| hidden.get(&player)).collect();
        let Some(now) = frames.first() else { return };
        fight.hidden += now.len() as u64;
        fight.leaks +=
            confirmed.iter::<Soldier>().filter(|(_, it)| now.contains(&it.number)).count() as u64;

        let heard = client.take_messages::<Sign>().into_iter().filter_map(|sign| match sign {
            Sign::Shot { by, .. } | Sign::Hit { by, .. } => Some(by),
            Sign::Blast(_) => None,
        });
        let view = client.view();
        let numbers = heard.chain(view.iter::<Soldier>().map(|(_, it)| it.number));
        let is_long_hidden = |number: &u8| {
            frames.len() == LATE_FRAMES && frames.iter().all(|it| it.contains(number))
        };
        fight.leaks += numbers.filter(is_long_hidden).count() as u64;
    }
}

/// Has the complete clients draw the frame that they ran before the server's last tick.
fn inspect(session: &mut Session<Controls>, complete: usize, error: &mut DrawnError) {
    let world = session.server().world();
    let soldiers = world.actors_with::<Soldier>();
    let ids: Vec<_> = soldiers.iter().filter_map(|&it| world.net_id(it)).collect();
    error.record_server(
        world.tick(),
        soldiers.iter().filter_map(|&it| Some(world.locate(it)?.at.flat())),
    );
    // Only those that draw in step with the server do so halfway between two ticks.
    for client in
        (0..complete).filter(|client| FRAME_RATES[client % FRAME_RATES.len()] == TICK_RATE)
    {
        let view = session.client_mut(client).view();
        if let Some(viewer) = view.me().and_then(|me| ids.binary_search(&view.net_id(me)?).ok()) {
            error.record_frame(viewer, view.tick(), |it| {
                Some(view.locate(view.resolve(ids[it])?)?.at.flat())
            });
        }
    }
}

/// Plays `arena` on some version of its rules, such as one that hides nothing.
pub fn fight(scenario: &Scenario, rules: Rules<Controls>, stop: &AtomicBool) -> Report {
    let rules = rules.server_only::<Brought>().referee(bring_to_the_keep);
    let mut session = scenario.session(&rules.resource(Fight::default).interact(count_shots));
    let (level, complete) = (arena::level::level(), scenario.complete_clients());
    let gunner = |player| {
        let source =
            Person { player, seed: scenario.seed, traces: scenario.traces.as_ref() }.hands();
        Gunner {
            source,
            hands: Hands::default(),
            buttons: Buttons::default(),
            wants_to_fire: false,
        }
    };
    let mut gunners: Vec<_> = (0..scenario.players).map(gunner).collect();
    for (client, &rate) in
        (0..complete).zip(FRAME_RATES.iter().cycle()).filter(|&(_, &rate)| rate != TICK_RATE)
    {
        session.set_frame_rate(client, rate);
    }
    let mut tick = |session: &mut Session<Controls>, timer: &mut dyn FnMut(&mut dyn FnMut())| {
        for gunner in &mut gunners {
            gunner.hands = gunner.source.next_tick();
            gunner.wants_to_fire |= gunner.hands.actions.contains(Actions::FIRE);
        }
        session.tick_timed(|index, client| gunners[index].controls(client, &level), timer);
    };
    scenario.settle(&mut session, |session| tick(session, &mut |server_work| server_work()));

    *session.server_mut().world_mut().resource_mut() = Fight::default();
    let (mut hidden, mut leaks) = (Hidden::default(), Fight::default());
    let mut error = DrawnError::new(wakeline::grid::Space::new(crate::CELL_SIZE));
    let mut meter = Meter::start(scenario, &mut session);
    while meter.goes_on(stop) {
        tick(&mut session, &mut |server_work| meter.time(server_work));
        meter.count_tick(&mut session);
        inspect(&mut session, complete, &mut error);

        if session.server().world().tick().is_multiple_of(3) {
            hidden.note(session.server().world());
            (0..complete).for_each(|client| hidden.check(session.client_mut(client), &mut leaks));
        }
    }
    let fight =
        Fight { leaks: leaks.leaks, hidden: leaks.hidden, ..*session.server().world().resource() };
    let drawn = Drawn { tick_error_m: None, ahead_ms: None, ..error.summary() };
    Report { fight: Some(fight), ..meter.report(&mut session, drawn) }
}
