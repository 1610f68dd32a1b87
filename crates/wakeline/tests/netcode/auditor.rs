//! Games that are wrong on purpose, each of which a trial must fail for the right reason.

use std::sync::atomic::{AtomicU32, Ordering};

use wakeline::{
    Client, Point, Rules, Step, Wire,
    sim::{Problem, Trial},
    wire::{BitReader, BitWriter, Blend, DecodeError, Schema},
};

use crate::game::*;

fn running() -> impl FnMut(usize, &mut Client<Controls>) -> Controls {
    let mut frames = 0;
    move |_, _| {
        let mut controls = stick(1.0, 0.0);
        frames += 1;
        controls.buttons.update(if frames % 21 == 0 { Button::FIRE } else { Button::empty() });
        controls
    }
}

fn trial(rules: Rules<Controls>) -> Trial<Controls> {
    Trial::new(rules).with_players(2).with_duration(ms(3000))
}

fn problem(rules: Rules<Controls>) -> Problem {
    trial(rules).check_determinism(1, running()).unwrap_err().problem
}

#[test]
fn a_trial_in_which_nobody_played_or_saw_anything_fails() {
    assert_eq!(problem(rules().admit(|_, _| Err("No.".into()))), Problem::NobodyPlayed);
    let blind = Rules::new("blind", 1)
        .grid(16.0, 1)
        .container::<Rock>()
        .on_start(|world| world.spawn(Rock(Point::ORIGIN)));
    assert_eq!(problem(blind), Problem::NothingCompared);
}

#[test]
fn a_baseline_that_never_ends_fails() {
    let flood = rules().tick_rate(20, 1).referee(|world| {
        let old = world.actors_with::<Cargo>();
        old.into_iter().for_each(|actor| _ = world.destroy(actor));
        (0..6).for_each(|_| _ = world.spawn(Cargo(vec![0; 2000])));
    });
    assert!(matches!(problem(flood), Problem::BaselineUnfinished { .. }));
}

/// A float that is drawn wrongly, and a flag that is left off the wire.
#[derive(Clone, Default)]
struct Faulty<const DRIFTS: bool> {
    value: f32,
    is_original: bool,
}

impl<const DRIFTS: bool> Wire for Faulty<DRIFTS> {
    fn encode(&self, writer: &mut BitWriter) {
        self.value.encode(writer);
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { value: f32::decode(reader)?, is_original: false })
    }

    fn schema() -> Schema {
        f32::schema()
    }

    fn blend(&mut self, _: &Self, _: &Self, _: &Blend) {
        static CALLS: AtomicU32 = AtomicU32::new(1);
        if DRIFTS {
            self.value += CALLS.fetch_add(1, Ordering::Relaxed) as f32;
        }
    }
}

#[test]
fn an_effect_that_only_the_server_raises_is_found_lost() {
    let step = |it: &mut Faulty<false>, step: &Step<Controls>| {
        if it.is_original && step.tick() == 100 {
            step.effect(&Shout(0));
        }
    };
    let rules = rules()
        .component(step)
        .on_start(|world| world.spawn(Faulty::<false> { value: 0.0, is_original: true }));
    assert!(
        matches!(problem(rules), Problem::EffectLost { tick: 100, effect, .. } if effect.ends_with("Shout"))
    );
}

#[test]
fn a_picture_that_never_settles_is_found() {
    let rules = rules()
        .container::<Faulty<true>>()
        .on_start(|world| world.spawn(Faulty::<true>::default()));
    assert!(matches!(problem(rules), Problem::PictureUnsettled { .. }));
}

#[test]
fn an_actor_that_rewinds_to_what_was_not_drawn_is_found() {
    let rules = rules()
        .component(|it: &mut Faulty<true>, _| it.value += 1.0)
        .shown_late::<Faulty<true>>()
        .on_start(|world| world.spawn(Faulty::<true>::default()));
    // Only a frame rate other than the tick rate draws between ticks.
    let failure = trial(rules).storm(1, running()).unwrap_err();
    assert!(matches!(failure.problem, Problem::RewindDiffers { .. }), "{failure}");
}
