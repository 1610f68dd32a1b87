//! Collects what a tick's phases ask for beside changes to actors, because each of those things happens at a fixed
//! point later in the tick.

use std::{any::type_name, mem};

use super::referee::Referee;
use crate::{
    ids::PlayerId,
    limits::MAX_EFFECT_BYTES,
    math::Point,
    replication::{
        cause::{Maker, Origin},
        message::{Effect, Refused},
    },
    rules::{messages::encode_within, rulebook::Rulebook},
    warning::{Trap, Warnings},
    wire::Wire,
    world::{
        ActorId, Edit, World,
        ground::{EditError, Ground},
        location::Address,
    },
};

/// Any more in one tick are dropped.
const MAX_EFFECTS_PER_TICK: usize = 4096;

pub(super) type Deferred<I> = Box<dyn FnOnce(&mut Referee<I>) + Send>;

#[derive(Default)]
pub(crate) struct SideEffects<I> {
    deferred: Vec<Deferred<I>>,
    falling_asleep: Vec<ActorId>,
    /// The actors whose step read ground beyond its reach, with the component's name.
    overreached: Vec<(ActorId, &'static str)>,
    effects: Vec<Effect>,
    edits: Vec<Edit>,
    refusals: Vec<(PlayerId, Refused)>,
    pub(crate) warnings: Warnings,
}

impl<I: Default> SideEffects<I> {
    pub(super) fn with(warnings: Warnings) -> Self {
        Self { warnings, ..Self::default() }
    }
}

impl<I> SideEffects<I> {
    pub(super) fn defer(&mut self, action: Deferred<I>) {
        self.deferred.push(action);
    }

    pub(super) fn take_deferred(&mut self) -> Vec<Deferred<I>> {
        mem::take(&mut self.deferred)
    }

    pub(super) fn fall_asleep(&mut self, actor: ActorId) {
        self.falling_asleep.push(actor);
    }

    pub(super) fn take_falling_asleep(&mut self) -> impl Iterator<Item = ActorId> {
        self.falling_asleep.drain(..)
    }

    pub(super) fn overreach(&mut self, actor: ActorId, component: &'static str) {
        self.overreached.push((actor, component));
    }

    pub(super) fn take_overreached(&mut self) -> impl Iterator<Item = (ActorId, &'static str)> {
        self.overreached.drain(..)
    }

    #[track_caller]
    pub(super) fn raise<M: Wire + 'static>(
        &mut self,
        rules: &Rulebook<I>,
        world: &World,
        actor: ActorId,
        maker: Maker,
        message: &M,
    ) {
        let message_type = rules.messages.id_of::<M>();
        let Some(net_id) = world.net_id(actor) else { return };
        if self.effects.len() == MAX_EFFECTS_PER_TICK {
            self.warnings.warn(Trap::TooManyEffects, || {
                format!("a `{}` was dropped, because a tick can raise only {MAX_EFFECTS_PER_TICK} effects", type_name::<M>())
            });
        } else if let Ok(bytes) = encode_within(message, MAX_EFFECT_BYTES, &mut self.warnings) {
            let scope = rules.locator.address(world, actor);
            if scope == Address::EVERYONE
                && maker.origin != Origin::Step
                && rules.locator.position(world, actor).is_none()
                && rules.kinds.is_server_only(world, actor)
            {
                self.warnings.warn(Trap::HiddenEffect(type_name::<M>()), || {
                    format!("a `{}` was raised on an actor that is all server-only, and so went to every client: raise it on an actor that has a position", type_name::<M>())
                });
            }
            self.effects.push(Effect { actor: net_id, maker, scope, message_type, bytes });
        }
    }

    /// Notes a search around a point, which has no instance.
    pub(super) fn note_search(&mut self, rules: &Rulebook<I>) {
        if rules.locator.has_instances() {
            self.warnings.warn(Trap::NearInInstances, || "`near` looks only in the open world, and this game has instances: use `around`, with the location that `locate` gives".into());
        }
    }

    pub(super) fn refuse(&mut self, player: PlayerId, refused: Refused) {
        self.refusals.push((player, refused));
    }

    pub(super) fn take_refusals(&mut self) -> impl Iterator<Item = (PlayerId, Refused)> {
        self.refusals.drain(..)
    }

    pub(super) fn effect_count(&self) -> usize {
        self.effects.len()
    }

    /// Takes the effects but for the first `skipped`, which stay.
    pub(crate) fn take_effects(&mut self, skipped: usize) -> impl Iterator<Item = Effect> {
        self.effects.drain(skipped..)
    }

    #[track_caller]
    pub(super) fn plan_edit<G: Ground>(
        &mut self,
        world: &World,
        at: Point,
        radius: f32,
        edit: &G::Edit,
    ) -> Result<(), EditError> {
        world.plan_edit::<G>(at, radius, edit, &mut self.edits)
    }

    pub(super) fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    pub(crate) fn take_edits(&mut self) -> impl Iterator<Item = Edit> {
        self.edits.drain(..)
    }
}
