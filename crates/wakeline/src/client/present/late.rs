//! Draws the actors that are shown late, each as a whole at one moment of the history. So one that has just arrived is
//! not there yet, and one that has just gone still is.

use std::mem;

use crate::{
    client::replica::Replica,
    input::Input,
    replication::moment::Moment,
    rules::rulebook::Rulebook,
    world::{ActorId, World, attach::Parent},
};

#[derive(Default)]
pub(super) struct LateActors {
    /// Sorted: the actors that are drawn late, and those that were the time before.
    shown: Vec<ActorId>,
    before: Vec<ActorId>,
    /// The actors that are of a sort that is shown late, but are predicted because they are the player's own.
    own: Vec<ActorId>,
}

impl LateActors {
    pub(super) fn has(&self, actor: ActorId) -> bool {
        self.shown.binary_search(&actor).is_ok()
    }

    pub(super) fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.shown.iter().copied()
    }

    /// The actors that have become late since they were last drawn, or have ceased to be. It is sorted.
    pub(super) fn changed(&self) -> Vec<ActorId> {
        if self.shown == self.before {
            return Vec::new();
        }
        let mut changed: Vec<_> = self.shown.iter().chain(&self.before).copied().collect();
        changed.retain(|actor| self.has(*actor) != self.before.binary_search(actor).is_ok());
        changed.sort_unstable();
        changed
    }

    /// `shown` begins as the prediction has it, and `before` is the last picture.
    pub(super) fn draw<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        replica: &Replica<I>,
        moment: Moment,
        shown: &mut World,
        before: &World,
    ) {
        mem::swap(&mut self.shown, &mut self.before);
        self.shown.clear();
        self.own.clear();
        let mut gone = Vec::new();
        let mut carriers = Vec::new();
        if rules.locator.has_attaching() {
            let drawn = shown.iter::<Parent>().filter(|&(rider, _)| before.contains(rider));
            carriers
                .extend(drawn.flat_map(|(rider, _)| rules.locator.lineage(shown, rider).skip(1)));
            carriers.retain(|&actor| !before.contains(actor));
        }
        for (actor, life) in replica.history().lives() {
            // One that was drawn on another clock stays, and waits for its moment. So does one that carries such an actor.
            let has_come =
                life.first <= moment.tick() || before.contains(actor) || carriers.contains(&actor);
            match life.end {
                Some((end, net_id)) if has_come && moment.tick() < end => {
                    gone.push((actor, net_id))
                }
                Some(_) => {}
                None if replica.is_late(actor) && has_come => self.shown.push(actor),
                None if replica.is_late(actor) => _ = shown.destroy(actor),
                None if !replica.loose().is_frozen(actor) => self.own.push(actor),
                None => {}
            }
        }
        for (actor, net_id) in gone {
            if shown.resolve(net_id).is_none() {
                shown.promise(net_id, actor);
                self.shown.push(shown.spawn_as(net_id));
            }
        }
        self.shown.sort_unstable();
        replica.history().show(shown, &self.shown, moment, &rules.locator);
    }

    /// No step predicts a container, so one of the player's own would move only once a frame.
    pub(super) fn draw_own_containers<I: Input>(
        &self,
        rules: &Rulebook<I>,
        replica: &Replica<I>,
        moment: Moment,
        shown: &mut World,
    ) {
        let is_late_container =
            |kind| rules.kinds[kind].is_shown_late && !rules.kinds[kind].is_component;
        replica.history().show_kinds(shown, &self.own, moment, &rules.locator, is_late_container);
    }
}
