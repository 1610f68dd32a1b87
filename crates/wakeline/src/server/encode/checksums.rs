//! Works out the hash of all that a client should have, so that it can notice a step that is not deterministic. A
//! checksum is a sum of the hashes of scopes and regions, each of which is kept until it can have changed.

use rustc_hash::FxHashMap;

use super::{crowds::Crowds, per_scope::PerScope};
use crate::{
    replication::{
        actor,
        audience::{Audience, Clearance, Credentials},
        kinds::Kinds,
    },
    server::interest::{
        Interest,
        regions::{Region, Regions},
    },
    stable_vec::Id,
    wire::BitWriter,
    world::{ActorId, ActorMap, World},
};

#[derive(Default)]
struct ScopeHash {
    public: Option<u64>,
    /// What each clearance adds, sorted.
    secrets: Vec<(Clearance, u64)>,
    /// Whether the scope had an actor that is shown late when it was hashed.
    has_shown_late: bool,
}

#[derive(Clone, Copy)]
struct ActorHash {
    public: u64,
    is_shown_late: bool,
}

#[derive(Default)]
pub(super) struct Checksums {
    scopes: PerScope<ScopeHash>,
    /// The scopes hashed in this frame that have an actor which steps, and so changes without an event.
    stepping: Vec<Id>,
    /// Of the actors that do not step, until they have an event. One boat then does not cost a whole cell of crates.
    resting: ActorMap<ActorHash>,
    regions: FxHashMap<Region, u64>,
    scratch: BitWriter,
}

impl Checksums {
    #[inline]
    pub(super) fn forget_scope(&mut self, id: Id) {
        self.scopes[id].public = None;
    }

    #[inline]
    pub(super) fn forget_actor(&mut self, actor: ActorId) {
        if !self.resting.is_empty() {
            self.resting.remove(actor);
        }
    }

    pub(super) fn forget_region(&mut self, region: Region) {
        self.regions.remove(&region);
    }

    pub(super) fn forget_ground(&mut self) {
        self.regions.clear();
    }

    pub(super) fn end_frame(&mut self) {
        for id in self.stepping.drain(..) {
            self.scopes[id].public = None;
        }
    }

    /// For a scope that has been [hashed](Self::of_scope) in this frame.
    pub(super) fn has_shown_late(&self, id: Id) -> bool {
        self.scopes[id].has_shown_late
    }

    pub(super) fn of_ground(&mut self, known: &[Region], regions: &Regions, world: &World) -> u64 {
        if regions.is_empty() {
            return 0;
        }
        let mut sum = 0_u64;
        for &region in known {
            let Some(chunks) = regions.chunks(region) else { continue };
            let hash =
                || chunks.iter().map(|&chunk| world.chunks.hash(chunk)).fold(0, u64::wrapping_add);
            sum = sum.wrapping_add(*self.regions.entry(region).or_insert_with(hash));
        }
        sum
    }

    /// The hash of what a client with these credentials has of a scope exactly. Loose actors are left out.
    pub(super) fn of_scope(
        &mut self,
        id: Id,
        credentials: &Credentials,
        kinds: &Kinds,
        interest: &Interest,
        crowds: &Crowds,
        world: &World,
    ) -> u64 {
        let mut sum = match self.scopes[id].public {
            Some(hash) => hash,
            None => self.hash(id, kinds, interest, crowds, world),
        };
        let secrets = &self.scopes[id].secrets;
        for clearance in credentials.each() {
            let first = secrets.partition_point(|(other, _)| *other < clearance);
            for (_, hash) in secrets[first..].iter().take_while(|(other, _)| *other == clearance) {
                sum = sum.wrapping_add(*hash);
            }
        }
        sum
    }

    fn hash(
        &mut self,
        id: Id,
        kinds: &Kinds,
        interest: &Interest,
        crowds: &Crowds,
        world: &World,
    ) -> u64 {
        let scope = &mut self.scopes[id];
        scope.secrets.clear();
        scope.has_shown_late = false;
        let (mut sum, mut steps) = (0_u64, false);
        for &seated in interest.seating[id].seats().iter().filter(|&&actor| !crowds.is_loose(actor))
        {
            let mut hash =
                |audience| actor::hash(kinds, world, seated, audience, &mut self.scratch);
            let known = self.resting.get(seated).copied().unwrap_or_else(|| {
                let is_shown_late = kinds.is_shown_late(world, seated);
                let new = ActorHash { public: hash(Audience::All), is_shown_late };
                if kinds.steps(world, seated) {
                    steps = true;
                } else {
                    self.resting.push(seated, new);
                }
                new
            });
            scope.has_shown_late |= known.is_shown_late;
            sum = sum.wrapping_add(known.public);
            for audience in kinds.secret_audiences() {
                if let Some(clearance) = interest.audiences.of(seated).of(audience) {
                    scope.secrets.push((clearance, hash(audience)));
                }
            }
        }
        scope.secrets.sort_unstable();
        if steps {
            self.stepping.push(id);
        }
        *scope.public.insert(sum)
    }
}
