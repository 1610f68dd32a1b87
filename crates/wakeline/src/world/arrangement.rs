//! The order in which a world keeps its actors. Rules see it whenever they iterate, so a loaded world must have the
//! same one to go on as the saved one would.

use std::any::TypeId;

use super::{ActorId, ActorMap, Record, World};
use crate::{ids::NetId, stable_vec::StableVec};

impl World {
    /// Each slot's generation, and the vacant slots in the order in which they will be used.
    pub(crate) fn slot_table(&self) -> (Vec<u32>, Vec<u32>) {
        self.actors.slot_table()
    }

    /// Gives a world that has just come from rules these actors, which begin with the globals, each in its slot.
    pub(crate) fn spawn_in_slots(
        &mut self,
        actors: &[(NetId, u32)],
        generations: &[u32],
        vacant: &[u32],
    ) -> Option<()> {
        let table = StableVec::from_slot_table(actors.iter().map(|it| it.1), generations, vacant)?;
        (table.ids().first() == self.actors.ids().first() && actors[0].0 == NetId::GLOBALS)
            .then_some(())?;
        self.actors = table;
        self.records.resize(generations.len(), Record::default());
        for (row, &(net_id, _)) in actors.iter().enumerate().skip(1) {
            self.resolve_with_globals(net_id).is_none().then_some(())?;
            self.register(ActorId(self.actors.ids()[row]), net_id);
        }
        Some(())
    }

    /// For a component: the actors that are listed as updating, in order.
    pub(crate) fn updating(&self, element: TypeId) -> &[ActorId] {
        self.columns[self.column_of[&element]].awake().unwrap_or_default()
    }

    /// Lists these actors as updating, and after them any other that is awake.
    pub(crate) fn arrange_updating(&mut self, element: TypeId, listed: &[ActorId]) {
        let all = self.any_column(element).actors().to_vec();
        let listed = listed.iter().filter(|&&actor| self.has_element(actor, element));
        let order = Vec::from_iter(
            listed.chain(all.iter().filter(|&&actor| !self.is_asleep(actor))).copied(),
        );
        let column = self.any_column(element);
        all.into_iter().for_each(|actor| column.set_updating(actor, false));
        order.into_iter().for_each(|actor| column.set_updating(actor, true));
    }

    /// The actors that have each tag bit, in order.
    pub(crate) fn tagged_by_bit(&self) -> impl Iterator<Item = &[ActorId]> {
        self.tagged.iter().map(ActorMap::actors)
    }

    /// Brings those of these actors that have a tag bit to the front of its list.
    pub(crate) fn arrange_tagged(&mut self, bit: usize, listed: &[ActorId]) {
        let Some(tagged) = self.tagged.get_mut(bit) else { return };
        let mut front = 0;
        for &actor in listed {
            if let Some(row) = tagged.row(actor).filter(|&row| row >= front) {
                tagged.swap_rows(row, front);
                front += 1;
            }
        }
    }
}
