//! Draws actors that board and leave others without a jump, and keeps those out of the picture that have no place in
//! it: a rider whose vehicle is not there, and what is left over of an instance that the player has left.

use std::{collections::BTreeMap, mem, time::Duration};

use crate::{
    client::replica::Replica,
    input::Input,
    replication::kinds::Kind,
    rules::rulebook::Rulebook,
    wire::Blend,
    world::{ActorId, World, attach::Parent, locator::Locator},
};

/// How far from its place an actor was drawn as it changed parents, in its new frame, and how many seconds ago.
struct Gap {
    offset: [f32; 3],
    age: f32,
}

#[derive(Default)]
pub(super) struct Riders {
    gaps: BTreeMap<ActorId, Gap>,
    /// Sorted: the actors that are kept out of the picture, and those that were the time before.
    hidden: Vec<ActorId>,
    hidden_before: Vec<ActorId>,
    /// The actors that were riding what the picture lacks, and so are drawn where they are now.
    caught_up: Vec<ActorId>,
}

impl Riders {
    /// Whether an actor is drawn elsewhere than its clock has it.
    pub(super) fn has_moved(&self, actor: ActorId) -> bool {
        self.gaps.contains_key(&actor) || self.caught_up.contains(&actor)
    }

    /// Whether an actor is kept out of this picture, or was kept out of the last.
    pub(super) fn hides(&self, actor: ActorId) -> bool {
        [&self.hidden, &self.hidden_before].iter().any(|it| it.binary_search(&actor).is_ok())
    }

    /// For actors whose place something else is going to fade from the last picture, which has the gap in it.
    pub(super) fn forget(&mut self, includes: impl Fn(ActorId) -> bool) {
        self.gaps.retain(|&actor, _| !includes(actor));
    }

    /// `behind` are the actors that are drawn as they were some time ago, on any clock.
    pub(super) fn hide<I: Input>(
        &mut self,
        locator: &Locator,
        replica: &Replica<I>,
        (shown, predicted): (&mut World, &World),
        behind: impl Iterator<Item = ActorId>,
    ) {
        mem::swap(&mut self.hidden, &mut self.hidden_before);
        self.hidden.clear();
        let is_adrift =
            |shown: &World, actor| locator.is_attached(shown, locator.root(shown, actor));
        if locator.has_attaching() {
            self.hidden.extend(shown.iter::<Parent>().map(|(actor, _)| actor));
            self.hidden.retain(|&actor| is_adrift(shown, actor));
            self.caught_up.clone_from(&self.hidden);
            self.caught_up.retain(|&actor| catch_up(locator, shown, predicted, actor));
            self.hidden.retain(|&actor| is_adrift(shown, actor));
        }
        if locator.has_instances() {
            let is_elsewhere =
                |&actor: &ActorId| !replica.watches(locator.place(shown, actor).realm);
            let earlier = self.hidden.len();
            self.hidden.extend(behind.filter(|&actor| shown.contains(actor)).filter(is_elsewhere));
            if self.hidden.len() > earlier && locator.has_attaching() {
                shown.index_children();
                shown.add_riders(&mut self.hidden);
            }
        }
        self.hidden.sort_unstable();
        for &actor in &self.hidden {
            shown.destroy(actor);
        }
    }

    /// Holds each actor that has changed parents back toward where it was drawn `before`, `elapsed` ago.
    pub(super) fn close_gaps<I>(
        &mut self,
        rules: &Rulebook<I>,
        (shown, before): (&mut World, &World),
        elapsed: Duration,
    ) {
        let locator = &rules.locator;
        let mut changed: Vec<_> = shown.unlike_or_lacking::<Parent>(before).collect();
        changed.retain(|&actor| shown.parent_id(actor) != before.parent_id(actor));
        changed.sort_unstable_by_key(|&actor| (locator.lineage(shown, actor).count(), actor));
        changed.dedup();
        self.gaps.retain(|actor, gap| {
            gap.age += elapsed.as_secs_f32();
            gap.age < Blend::FADE_SECONDS && !changed.contains(actor)
        });
        for (&actor, Gap { offset, age }) in &self.gaps {
            let left = Blend::of_error(*age, Blend::FADE_SECONDS, None).part();
            locator.shift(shown, actor, |at| at + offset.map(|axis| axis * left));
        }
        for actor in changed {
            if let Some(offset) = gap(rules, shown, before, actor) {
                locator.shift(shown, actor, |at| at + offset);
                self.gaps.insert(actor, Gap { offset, age: 0.0 });
            }
        }
    }
}

/// An actor that is shown late may still be riding what has been destroyed since, or what the client never had, because
/// the ride began and ended within one frame. It goes where that left it. This says whether it did.
fn catch_up(locator: &Locator, shown: &mut World, predicted: &World, actor: ActorId) -> bool {
    let now = locator.placement(predicted, actor);
    if !predicted.contains(actor)
        || shown.parent(actor).is_some()
        || now.parent == shown.parent_id(actor)
    {
        return false;
    }
    match now.parent {
        Some(parent) => shown.insert(actor, Parent(parent)),
        None => shown.remove(actor),
    };
    shown.set_own_instance(actor, now.instance);
    locator.shift(shown, actor, |at| now.at.unwrap_or(at));
    true
}

/// The way from where an actor is to where its last parent would have carried it. A teleport has none.
fn gap<I>(rules: &Rulebook<I>, shown: &World, before: &World, actor: ActorId) -> Option<[f32; 3]> {
    let locator = &rules.locator;
    let now = locator.locate(shown, actor)?;
    let carried =
        locator.compose(shown, locator.placement(before, actor), |it| locator.placement(shown, it));
    let then = carried.or_else(|| locator.locate(before, actor))?;

    // The two positions are in different frames, so only the game's own tests can judge the elements.
    let mut lenient = locator.clone();
    lenient.stretch(locator, f32::INFINITY);
    let has_jumped = |kind: &Kind| {
        !kind.is_built_in
            && kind.drawer.as_ref().is_some_and(|it| it.has_jumped(&lenient, before, shown, actor))
    };
    if then.instance != now.instance
        || locator.is_teleport(Some(then.at), Some(now.at))
        || rules.kinds.iter().any(has_jumped)
    {
        return None;
    }
    let frame = shown.parent(actor).and_then(|parent| locator.locate(shown, parent));

    Some(frame.unwrap_or_default().rotation.inverse().rotate(locator.offset3(now.at, then.at)))
}
