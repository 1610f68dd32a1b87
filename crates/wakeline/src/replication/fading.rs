//! Fades mispredictions out of the picture. Each is kept by itself with its age, and is dropped when that is over, so
//! the picture comes to rest on the exact value however large the error was.

use crate::{
    grid::Space,
    wire::{Blend, Wire},
    world::{ActorId, Element, World},
};

/// The errors in one type of element.
pub(crate) trait Errors: Send + Sync {
    /// Notes how each actor that `includes` picks was drawn `wrong`, to fade in so many `seconds`.
    fn note(
        &mut self,
        wrong: &World,
        right: &World,
        seconds: f32,
        includes: &dyn Fn(ActorId) -> bool,
    );

    fn forget(&mut self, includes: &dyn Fn(ActorId) -> bool);

    fn has(&self, actor: ActorId) -> bool;

    fn grow_older(&mut self, seconds: f32);

    /// Adds what is left of each error.
    fn add_to(&self, world: &mut World, space: Option<Space>);
}

pub(super) struct Error<T> {
    actor: ActorId,
    wrong: T,
    right: T,
    age: f32,
    seconds: f32,
}

impl<T: Element + Wire> Errors for Vec<Error<T>> {
    fn note(
        &mut self,
        wrong: &World,
        right: &World,
        seconds: f32,
        includes: &dyn Fn(ActorId) -> bool,
    ) {
        for (actor, right, wrong) in right.unlike::<T>(wrong) {
            if wrong.same(right) || !includes(actor) {
                continue;
            }
            let mut shown = right.clone();
            shown.blend(right, wrong, &Blend::of_error(0.0, seconds, None));
            // What is not continuous has nothing to fade.
            if !shown.same(right) {
                self.push(Error {
                    actor,
                    wrong: wrong.clone(),
                    right: right.clone(),
                    age: 0.0,
                    seconds,
                });
            }
        }
    }

    fn forget(&mut self, includes: &dyn Fn(ActorId) -> bool) {
        self.retain(|error| !includes(error.actor));
    }

    fn has(&self, actor: ActorId) -> bool {
        self.iter().any(|error| error.actor == actor)
    }

    fn grow_older(&mut self, seconds: f32) {
        self.retain_mut(|error| {
            error.age += seconds;
            error.age < Blend::LONGEST_FADE_SECONDS
        });
    }

    fn add_to(&self, world: &mut World, space: Option<Space>) {
        for Error { actor, wrong, right, age, seconds } in self {
            if let Some(value) = world.get_mut::<T>(*actor) {
                value.blend(right, wrong, &Blend::of_error(*age, *seconds, space));
            }
        }
    }
}
