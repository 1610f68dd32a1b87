//! Shows that the checks which no game can trip do fail, by falsifying what clients report. The others are tripped by
//! games that are wrong on purpose, in `tests/netcode/auditor.rs`.

use std::time::Duration;

use super::Tamper;
use crate::{
    Client, Interact, Point, Rules, Step, Wire,
    client::notes::ClientNote,
    input::Buttons,
    sim::{Audit, Problem, Trial},
};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    struct Key: u8 { const FIRE = 1; }
}

#[derive(Wire, Clone, Default)]
struct Runner(#[wire(position)] Point);

#[derive(Wire, Clone)]
struct Spark;

fn fire(world: &mut Interact<Buttons<Key>>) {
    for actor in world.actors_with::<Runner>() {
        if world.input(actor).pressed() == Key::FIRE {
            world.effect(actor, &Spark);
            world.spawn_from(actor, Spark);
        }
    }
}

fn trial(tamper: Tamper) -> Result<Audit, Problem> {
    let rules = Rules::new("sparks", 1)
        .component(|me: &mut Runner, _: &Step<Buttons<Key>>| me.0 += [0.1, 0.0])
        .container::<Spark>()
        .shown_late::<Runner>()
        .interact(fire)
        .on_message(|world, player, spark: Spark| world.send_to(player, &spark))
        .on_join(|world, player| world.spawn_for(player, Runner::default()));
    let mut frames = 0;
    let mut play = |_, client: &mut Client<_>| {
        let mut buttons = Buttons::default();
        frames += 1;
        if frames % 41 == 0 {
            buttons.tap(Key::FIRE);
            client.send(&Spark).unwrap();
        }
        buttons
    };
    let outcome = Trial::new(rules).with_players(2).run(1, |session| {
        session.witness().tamper = Some(tamper);
        session.run(Duration::from_secs(7), &mut play);
        Ok(())
    });
    outcome.map_err(|failure| failure.problem)
}

#[test]
fn the_truth_passes_and_every_check_has_had_something_to_check() {
    let audit = trial(|_| {}).unwrap();
    let counts = [
        audit.effects_checked,
        audit.spawns_matched,
        audit.messages_checked,
        audit.rewinds_compared,
    ];
    assert!(counts.iter().all(|&count| count > 10), "{counts:?}");
}

#[test]
fn an_effect_that_is_heard_twice_or_too_soon_is_found() {
    let twice = trial(|notes| {
        if let Some(ClientNote::Heard { occurrence, twins }) =
            notes.iter().find(|it| matches!(it, ClientNote::Heard { .. }))
        {
            notes.extend([
                ClientNote::WrittenOff(occurrence.clone()),
                ClientNote::Heard { occurrence: occurrence.clone(), twins: *twins },
            ]);
        }
    });
    assert!(matches!(twice, Err(Problem::EffectRepeated { .. })), "{twice:?}");
    let early = trial(|notes| {
        for note in notes {
            if let ClientNote::Heard { occurrence, .. } = note {
                occurrence.cause.tick += 1;
            }
        }
    });
    assert!(matches!(early, Err(Problem::EffectEarly { .. })), "{early:?}");
}

#[test]
fn an_actor_that_changes_its_handle_is_found() {
    let unmatched: Tamper = |notes| {
        for note in notes {
            if let ClientNote::Spawned { handle, batch: (_, true), .. } = note {
                *handle = None;
            }
        }
    };
    let swapped: Tamper = |notes| {
        for note in notes {
            if let ClientNote::Frame(frame) = note
                && let (90, [a, b, ..]) = (frame.tick, &mut frame.actors[..])
            {
                std::mem::swap(&mut a.1, &mut b.1);
            }
        }
    };
    for outcome in [unmatched, swapped].map(trial) {
        assert!(matches!(outcome, Err(Problem::HandleChanged { .. })), "{outcome:?}");
    }
}

#[test]
fn a_message_that_is_lost_or_comes_from_nowhere_is_found() {
    let lost = trial(|notes| notes.retain(|note| !matches!(note, ClientNote::Received(_))));
    assert!(matches!(lost, Err(Problem::MessageAstray { is_upward: false, .. })), "{lost:?}");
    let unsent = trial(|notes| notes.retain(|note| !matches!(note, ClientNote::Sent(_))));
    assert!(matches!(unsent, Err(Problem::MessageAstray { is_upward: true, .. })), "{unsent:?}");
}

#[test]
fn a_run_in_which_nothing_was_predicted_is_found() {
    let outcome =
        Trial::new(Rules::<Buttons<Key>>::new("empty", 1)).with_players(4).run(1, |session| {
            // The one that is left is one of those that a trial does not draw.
            for client in 0..3 {
                session.leave(client);
            }
            Ok(())
        });
    assert_eq!(outcome.unwrap_err().problem, Problem::NothingPredicted);
}
