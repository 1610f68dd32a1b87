//! An actor that is shown late is drawn, heard and rewound as a whole, at one moment.

use wakeline::{
    ActorEvent, ActorId, Client, Interact, Point, Reason, Rules, Server, ServerConfig, Step, Wire,
    sim::{Link, Session},
};

use crate::{game::*, range::*};

/// It goes a metre in each tick, so its place tells the time.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Body(#[wire(position)] Point);

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Stance {
    lean: f32,
    paces: u32,
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Shield;

#[derive(Wire, Clone, Debug, PartialEq)]
struct Footfall(u32);

#[derive(Wire, Clone)]
struct Snap;

#[derive(Clone, Debug, PartialEq)]
struct Sight {
    body: Body,
    stance: Stance,
    has_shield: bool,
    is_marked: bool,
}

/// What the server judged each shot by: exactly, to the nearest tick, and the lag.
type Judged = Vec<(Sight, Stance, f32)>;

fn judge(world: &mut Interact<Controls>, shooter: ActorId) -> Option<()> {
    let (runner, lag) = (*world.actors_with::<Body>().first()?, world.lag_exact(shooter));
    let sight = Sight {
        body: world.rewound_exact(runner, lag)?,
        stance: world.rewound_exact(runner, lag)?,
        has_shield: world.rewound_exact::<Shield>(runner, lag).is_some(),
        is_marked: world.rewound_tags::<Tag>(runner, lag) == Tag::MARKED,
    };
    let nearest = world.rewound::<Stance>(runner, world.lag(shooter))?.clone();
    world.defer(move |world| world.resource_mut::<Judged>().push((sight, nearest, lag)));
    Some(())
}

fn track() -> Rules<Controls> {
    rules()
        .component(|body: &mut Body, _| body.0 += [1.0, 0.0])
        .component(|stance: &mut Stance, step: &Step<Controls>| {
            *stance = Stance { lean: stance.lean + 1.0, paces: stance.paces + 1 };
            step.effect(&Footfall(stance.paces));
        })
        .container::<Shield>()
        .message::<Footfall>()
        .shown_late::<Body>()
        .resource(Judged::new)
        .command(|world, player, _: Snap| judge(world, world.actor_of(player)?))
        .interact(|world| {
            for shooter in world.actors_with::<Puck>() {
                if world.input(shooter).buttons.pressed() == Button::FIRE {
                    judge(world, shooter);
                }
            }
        })
        .referee(|world| {
            let runner = *world.actors_with::<Body>().first()?;
            match world.get::<Stance>(runner)?.paces % 10 {
                2 => _ = world.insert(runner, Shield),
                4 => world.tag(runner, Tag::MARKED),
                7 => _ = world.remove::<Shield>(runner),
                9 => world.untag(runner, Tag::MARKED),
                _ => {}
            }
            Some(())
        })
}

fn spawn_runner(world: &mut wakeline::Referee<Controls>) -> ActorId {
    let runner = world.spawn(Body::default());
    world.insert(runner, Stance::default());
    runner
}

fn sight(client: &mut Client<Controls>) -> Option<Sight> {
    let view = client.view();
    let (runner, body) = view.iter::<Body>().next()?;
    Some(Sight {
        body: body.clone(),
        stance: view.get::<Stance>(runner)?.clone(),
        has_shield: view.get::<Shield>(runner).is_some(),
        is_marked: view.has_all(runner, Tag::MARKED),
    })
}

fn watching(rules: Rules<Controls>, link: Link) -> Session<Controls> {
    let mut session =
        Session::new(Server::new(rules.clone(), ServerConfig::default()).unwrap(), link);
    session.join(Client::new(rules, "Ada").unwrap());
    spawn_runner(session.server_mut().world_mut());
    session.run(ms(3000), |_, _| Controls::default());
    session
}

#[test]
fn a_shot_is_judged_by_the_very_picture_at_any_frame_rate_and_tick_rate() {
    let rates = [(60, 3, 20), (60, 3, 30), (60, 3, 60), (60, 3, 144), (20, 1, 144), (240, 12, 50)];
    for ((tick_rate, ticks_per_frame, frames_per_second), by_command) in
        rates.into_iter().zip([false, true].repeat(3))
    {
        let mut session = watching(
            track().tick_rate(tick_rate, ticks_per_frame),
            clean_link().with_jitter(ms(10)),
        );
        session.set_frame_rate(0, frames_per_second);
        let (mut frames, mut next, mut drawn) = (0, frames_per_second, Vec::new());
        session.run(ms(6000), |_, client| {
            let mut controls = Controls::default();
            frames += 1;
            if frames == next && frames < 5 * frames_per_second {
                next += frames_per_second / 8 + drawn.len() as u32 % 3;
                drawn.push(sight(client).unwrap());
                if by_command {
                    client.command(&Snap).unwrap();
                } else {
                    controls.buttons.tap(Button::FIRE);
                }
            }
            controls
        });
        let judged = session.server().world().resource::<Judged>();
        assert!(
            drawn.len() > 20
                && drawn.iter().any(|it| it.has_shield)
                && drawn.iter().any(|it| !it.is_marked)
        );
        assert!(
            judged.iter().map(|(sight, ..)| sight).eq(&drawn),
            "{tick_rate} Hz, {frames_per_second} frames: {judged:?} {drawn:?}"
        );
        for (sight, nearest, _) in judged {
            assert!((nearest.lean - sight.stance.lean).abs() <= 0.5);
        }
    }
}

#[test]
fn every_element_tag_and_effect_of_a_late_actor_is_of_one_moment() {
    let mut session = watching(track(), bad_link());
    session.set_frame_rate(0, 144);
    let mut heard = session.client_mut(0).take_messages::<Footfall>().pop().unwrap().0;
    session.run(ms(4000), |_, client| {
        let Sight { body, stance, has_shield, is_marked } = sight(client).unwrap();
        assert_eq!((body.0.x() as f32, stance.paces), (stance.lean, stance.lean as u32));
        assert_eq!(
            [has_shield, is_marked],
            [(2..7), (4..9)].map(|ticks| ticks.contains(&(stance.paces % 10)))
        );
        for Footfall(pace) in client.take_messages() {
            assert_eq!(pace, std::mem::replace(&mut heard, pace) + 1);
        }
        assert_eq!(heard, stance.paces);
        Controls::default()
    });
}

#[test]
fn a_late_actor_comes_and_goes_at_its_moment() {
    let mut table = Table::new(track(), Link::new(ms(200)).with_jitter(ms(60)), 1, 1);
    let clock = spawn_runner(table.world());
    table.run(ms(2000));
    let (mut shown, mut events, mut brief) = (Vec::new(), Vec::new(), None);
    let began = table.world().get::<Stance>(clock).unwrap().paces;
    for tick in 0..120 {
        match tick {
            0 => brief = Some(spawn_runner(table.world())),
            30 => _ = table.world().destroy(brief.unwrap()),
            _ => {}
        }
        table.tick();
        let client = table.session.client_mut(0);
        let mut paces: Vec<_> = client.view().iter::<Stance>().map(|(_, it)| it.paces).collect();
        paces.sort_unstable();
        if let [own, clock] = paces[..] {
            assert_eq!(own, clock - began, "it is neither held at its start nor cut short");
            shown.push(own);
        }
        events.extend(std::iter::from_fn(|| client.poll_actor_event()).filter(|_| tick > 0));
    }
    assert!(shown[0] <= 3 && shown.ends_with(&[30]), "{shown:?}");
    let [ActorEvent::Came(came, Reason::Spawned), ActorEvent::Went(went, Reason::Destroyed)] =
        events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!(came, went);
}

#[test]
fn a_players_own_late_projectile_never_jumps_back() {
    let mut table = Table::new(shooting_rules(true, 60).shown_late::<Dart>(), clean_link(), 1, 1);
    table.drawn(0);
    table.inputs[0].buttons.tap(Button::FIRE);
    let mut path = Vec::new();
    table.run_each(ms(1500), |table| {
        path.extend(table.session.client_mut(0).view().iter::<Dart>().map(|(_, dart)| dart.at.y()));
    });
    assert!((59..=61).contains(&path.len()), "{path:?}");
    assert!(path[1..].windows(2).all(|pair| (pair[1] - pair[0] - 1.0).abs() < 0.11), "{path:?}");
}

#[test]
fn an_actor_that_changes_its_clock_glides_to_the_other() {
    let mut table = Table::new(track(), clean_link(), 1, 1);
    let (runner, player) = (spawn_runner(table.world()), table.player(0));
    table.run_each(ms(1000), |table| _ = table.session.client_mut(0).view());
    for controlled in [Some(runner), None] {
        table.world().control(player, controlled);
        let mut path = Vec::new();
        table.run_each(ms(1000), |table| {
            path.push(sight(table.session.client_mut(0)).unwrap().body.0.x())
        });
        // The clocks are 9 ticks apart.
        assert!(path.windows(2).all(|pair| (-0.6..2.6).contains(&(pair[1] - pair[0]))), "{path:?}");
    }
}

#[test]
fn a_client_that_claims_more_lag_than_its_link_has_is_not_believed() {
    for (round_trip, most) in [(20, 11.5), (150, 19.5)] {
        let mut session = watching(track(), Link::new(ms(round_trip)));
        // It acts on a picture that is half a second old, and says so.
        session.freeze(0, ms(500));
        let mut controls = Controls::default();
        controls.buttons.tap(Button::FIRE);
        session.run(ms(1500), |_, _| std::mem::take(&mut controls));
        let [(.., lag)] = session.server().world().resource::<Judged>()[..] else { panic!() };
        assert!((most - 3.0..most + 2.0).contains(&lag), "{lag} ticks at {round_trip} ms");
    }
}
