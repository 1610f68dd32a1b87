//! Lets an app choose which of a game's types to mirror and relay, and adds the system that does so.

use std::{collections::BTreeMap, fmt};

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use wakeline::{Client, Element, Input, Wire};

use crate::{Actors, Came, Ended, FromServer, Received, Went, drive::Driver, mirror};

/// Drives the app's `Game<I>` or `Host<I>`, whenever it has one. `I` is the rules' input. An app takes one such plugin.
#[must_use]
pub struct WakelinePlugin<I> {
    driver: Driver<I>,
    message_types: Vec<fn(&mut App)>,
}

/// The plugin's work, in `PreUpdate`. Write the [`PlayerInput`] before it, and it shows in the same frame.
#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct WakelineSystems;

/// What the player is doing.
#[derive(Resource, Debug, Default)]
pub struct PlayerInput<I: Input>(pub I);

/// What the players in further [local seats](wakeline::Rules::local_seats) are doing, by seat from 1 on. A seat
/// with no entry does nothing, and an entry for any other seat is ignored.
#[derive(Resource, Debug, Default)]
pub struct SeatInputs<I: Input>(pub BTreeMap<usize, I>);

impl<I: Input> Default for WakelinePlugin<I> {
    fn default() -> Self {
        Self {
            driver: Driver { copiers: Vec::new(), relays: Vec::new() },
            message_types: Vec::new(),
        }
    }
}

impl<I: Input> WakelinePlugin<I> {
    /// Gives the entity of each actor that has a `T` a [`Mirror<T>`](crate::Mirror).
    pub fn mirror<T: Element + Wire>(mut self) -> Self {
        self.driver.copiers.push(mirror::copy_elements::<T>);
        self
    }

    /// Gives the entity of each actor that is somewhere a [`Mirror`](crate::Mirror) of its [`Location`](wakeline::Location):
    /// its place and rotation in the world, even if it rides on another actor, and its instance.
    pub fn mirror_locations(mut self) -> Self {
        self.driver.copiers.push(mirror::copy_locations);
        self
    }

    /// Keeps [`OwnedBy`](crate::OwnedBy) and [`AttachedTo`](crate::AttachedTo) on the entities that they apply to.
    pub fn mirror_relations(mut self) -> Self {
        self.driver.copiers.push(mirror::copy_relations);
        self
    }

    /// Keeps a [`Global<T>`](crate::Global). The rules must register `T` with `global`.
    pub fn mirror_global<T: Element + Wire>(mut self) -> Self {
        self.driver.copiers.push(mirror::copy_global::<T>);
        self
    }

    /// Passes each `M` on as a [`Received<M>`]. The rules must register it with `message`.
    pub fn relay<M: Wire + Send + Sync + 'static>(mut self) -> Self {
        self.message_types.push(|app| _ = app.add_message::<Received<M>>());
        self.driver.relays.push(|app, client: &mut Client<I>| {
            app.write_message_batch(client.take_messages::<M>().into_iter().map(Received));
        });
        self
    }
}

impl<I: Input> Plugin for WakelinePlugin<I> {
    fn build(&self, app: &mut App) {
        let driver = self.driver.clone();
        for add in &self.message_types {
            add(app);
        }
        app.init_resource::<PlayerInput<I>>()
            .init_resource::<SeatInputs<I>>()
            .init_resource::<Actors>()
            .add_message::<Came>()
            .add_message::<Went>()
            .add_message::<Ended>()
            .add_message::<FromServer>()
            .add_systems(
                PreUpdate,
                (move |app: &mut World| driver.run(app)).in_set(WakelineSystems),
            );
    }
}

impl<I> fmt::Debug for WakelinePlugin<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WakelinePlugin").finish_non_exhaustive()
    }
}
