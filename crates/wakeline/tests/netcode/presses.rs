//! Every press counts once, with what was held as it was made.

use std::time::Duration;

use wakeline::{
    Client, Input, Rules, Server, ServerConfig, Step, Wire,
    input::{ActionQueue, Buttons},
    sim::{Link, Session},
};

use crate::game::*;

#[derive(Wire, Input, Clone, Default)]
struct Shot {
    target: u8,
    trigger: Buttons<Button>,
    motion: Motion,
}

/// How far a mouse has moved since the last tick.
#[derive(Wire, Clone, Default)]
struct Motion(u32);

impl Input for Motion {
    fn end_tick(&mut self) {
        self.0 = 0;
    }

    fn absorb(&mut self, earlier: &Self) {
        self.0 += earlier.0;
    }
}

#[derive(Wire, Clone, Default)]
struct Targets(Vec<u8>);

fn shot(target: u32) -> Option<Shot> {
    let mut trigger = Buttons::default();
    trigger.tap(Button::FIRE);
    Some(Shot { target: target as u8, trigger, motion: Motion(0) })
}

fn target_of(input: &Option<Shot>) -> Option<u8> {
    input.as_ref().filter(|shot| shot.trigger.pressed() == Button::FIRE).map(|shot| shot.target)
}

#[test]
fn a_press_that_is_there_for_one_drawn_frame_counts_at_any_rate_and_over_a_lossy_link() {
    let lossy = bad_link().with_burst(ms(200));
    for (tick_rate, frames_per_second, gap, link) in [
        (60, 144, 13, clean_link()),
        (60, 1000, 37, clean_link()),
        (20, 144, 11, lossy),
        (60, 30, 2, lossy),
        (240, 60, 5, lossy),
    ] {
        let rules = Rules::new("taps", 1)
            .tick_rate(tick_rate, tick_rate / 20)
            .component(|me: &mut Targets, step: &Step<Option<Shot>>| {
                me.0.extend(target_of(step.input()))
            })
            .on_join(|world, player| world.spawn_for(player, Targets::default()));
        let mut session =
            Session::new(Server::new(rules.clone(), ServerConfig::default()).unwrap(), link);
        session.join(Client::new(rules, "Ada").unwrap());
        session.set_frame_rate(0, frames_per_second);
        session.run(ms(3000), |_, _| None);
        let mut frames = 0..;
        session.run(ms(4000), |_, _| {
            frames.next().filter(|it| it % gap == 0 && it / gap < 20).and_then(|it| shot(it / gap))
        });
        let (actor, Targets(targets)) = session.server().world().iter().next().unwrap();
        assert_eq!(
            *targets,
            Vec::from_iter(0..20),
            "{tick_rate} Hz, {frames_per_second} frames a second"
        );
        assert!(session.server().world().input(actor).is_none());
    }
}

#[test]
fn it_counts_in_a_games_own_loop_too() {
    let (mut queue, mut targets) = (ActionQueue::new(60), Vec::new());
    for frame in 0..270 {
        queue.push(
            shot(frame / 13).filter(|_| frame % 13 == 0 && frame < 260),
            Duration::from_secs(1) / 144,
        );
        targets.extend(queue.ticks().filter_map(|input| target_of(&input)));
    }
    assert_eq!(targets, Vec::from_iter(0..20));
}

#[test]
fn a_stream_of_one_shots_adds_up_and_builds_no_backlog() {
    let rules = Rules::new("mouse", 1)
        .component(|me: &mut u32, step: &Step<Option<Shot>>| {
            *me += step.input().as_ref().map_or(0, |it| it.motion.0)
        })
        .on_join(|world, player| world.spawn_for(player, 0_u32));
    let mut session =
        Session::new(Server::new(rules.clone(), ServerConfig::default()).unwrap(), clean_link());
    session.join(Client::new(rules, "Ada").unwrap());
    session.set_frame_rate(0, 500);
    session.run(ms(2000), |_, _| None);
    let mut moved = 0;
    for round_trip in [100, 400, 100] {
        session.set_link(0, Link::new(ms(round_trip)));
        session.run(ms(1000), |_, _| {
            moved += 1;
            Some(Shot { motion: Motion(1), ..Shot::default() })
        });
    }
    session.run(ms(300), |_, _| None);
    assert_eq!(session.server().world().iter::<u32>().next().unwrap().1, &moved);
}
