//! Keeps the game's own bit flags on each actor, with an index for each bit, so that finding the tagged visits no others.

use super::{ActorId, ActorMap, World, set_bits};
use crate::flags::{FlagSet, from_bits, to_bits};

impl World {
    /// An actor's tags. A stale id has none.
    pub fn tags<F: FlagSet>(&self, actor: ActorId) -> F {
        from_bits(self.tag_bits(actor))
    }

    /// Adds tags to an actor.
    #[track_caller]
    pub fn tag<F: FlagSet>(&mut self, actor: ActorId, tags: F) {
        assert!(
            self.net.as_ref().is_none_or(|net| to_bits(&tags) & !net.registered_tags == 0),
            "`{}` is not in this game's rules: register it with `tags`",
            std::any::type_name::<F>()
        );
        self.set_tag_bits(actor, self.tag_bits(actor) | to_bits(&tags));
    }

    /// Takes tags off an actor.
    pub fn untag(&mut self, actor: ActorId, tags: impl FlagSet) {
        self.set_tag_bits(actor, self.tag_bits(actor) & !to_bits(&tags));
    }

    /// Whether the actor exists and has every one of `tags`.
    pub fn has_all(&self, actor: ActorId, tags: impl FlagSet) -> bool {
        let wanted = to_bits(&tags);
        self.contains(actor) && self.tag_bits(actor) & wanted == wanted
    }

    /// Whether the actor has at least one of `tags`.
    pub fn has_any(&self, actor: ActorId, tags: impl FlagSet) -> bool {
        self.tag_bits(actor) & to_bits(&tags) != 0
    }

    /// The actors that have every one of `tags`. It visits only those with the rarest of them.
    pub fn with_all(&self, tags: impl FlagSet) -> impl Iterator<Item = ActorId> {
        let wanted = to_bits(&tags);
        let rarest = set_bits(wanted).map(|bit| self.with_bit(bit)).min_by_key(|all| all.len());
        let everyone = self.actors().take(if wanted == 0 { self.len() } else { 0 });
        let candidates = rarest.unwrap_or_default().iter().copied();
        candidates.filter(move |&actor| self.tag_bits(actor) & wanted == wanted).chain(everyone)
    }

    /// The actors that have at least one of `tags`, once each. It visits no others.
    pub fn with_any(&self, tags: impl FlagSet) -> impl Iterator<Item = ActorId> {
        let wanted = to_bits(&tags);
        set_bits(wanted).flat_map(move |bit| {
            let first_here = move |&actor: &ActorId| {
                (self.tag_bits(actor) & wanted).trailing_zeros() == bit as u32
            };
            self.with_bit(bit).iter().copied().filter(first_here)
        })
    }

    #[inline]
    fn with_bit(&self, bit: usize) -> &[ActorId] {
        self.tagged.get(bit).map_or(&[], ActorMap::actors)
    }

    #[inline]
    pub(crate) fn tag_bits(&self, actor: ActorId) -> u64 {
        self.tags.get(actor.0.slot()).filter(|_| self.contains(actor)).map_or(0, |&tags| tags)
    }

    /// The tags that replicate.
    #[inline]
    pub(crate) fn shared_tag_bits(&self, actor: ActorId) -> u64 {
        self.tag_bits(actor) & !self.net.as_ref().map_or(0, |net| net.local_tags)
    }

    pub(crate) fn set_tag_bits(&mut self, actor: ActorId, tags: u64) {
        let shared_before = self.shared_tag_bits(actor);
        if !self.contains(actor) {
            return;
        }
        self.tags.resize(self.tags.len().max(actor.0.slot() + 1), 0);
        self.dirty.mark(actor.slot());
        let changed = std::mem::replace(&mut self.tags[actor.0.slot()], tags) ^ tags;
        for bit in set_bits(changed) {
            if bit >= self.tagged.len() {
                self.tagged.resize_with(bit + 1, ActorMap::default);
            }
            if self.tagged[bit].remove(actor).is_none() {
                self.tagged[bit].push(actor, ());
            }
        }
        if let Some(journal) = self.journal()
            && journal.tags_before.row(actor).is_none()
        {
            journal.tags_before.push(actor, shared_before);
        }
    }
}
