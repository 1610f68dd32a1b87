//! Says which types have no actor that rides or is in an instance. Searches among those are as cheap as a flat game's.

use std::any::TypeId;

use crate::world::{
    Element, World,
    attach::Parent,
    column::{AnyColumn, Column},
    instance::InInstance,
    locator::Locator,
};

struct Survey {
    of: TypeId,
    /// It grows whenever one of the surveyed columns gains or loses an actor.
    layouts: u64,
    is_flat: bool,
}

/// What was found in this phase. Between phases a client's world may be replaced.
#[derive(Default)]
pub(super) struct FlatTypes(Vec<Survey>);

impl FlatTypes {
    pub(super) fn begin_phase(&mut self) {
        self.0.clear();
    }

    /// Once it has said no, it says so for the rest of the phase.
    pub(super) fn has<T: Element>(&mut self, world: &World, locator: &Locator) -> bool {
        let of = TypeId::of::<T>();
        let known = self.0.iter().find(|survey| survey.of == of);
        if known.is_some_and(|survey| !survey.is_flat) {
            return false;
        }
        let own = world.column::<T>().expect("the world came from rules");
        let parents = locator.has_attaching().then(|| world.column::<Parent>()).flatten();
        let instances = locator.has_instances().then(|| world.column::<InInstance>()).flatten();
        let layouts =
            own.layout() + parents.map_or(0, Column::layout) + instances.map_or(0, Column::layout);
        if known.is_some_and(|survey| survey.layouts == layouts) {
            return true;
        }
        let is_flat = parents.is_none_or(|it| are_disjoint(own, it))
            && instances.is_none_or(|it| are_disjoint(own, it));
        self.0.retain(|survey| survey.of != of);
        self.0.push(Survey { of, layouts, is_flat });
        is_flat
    }
}

fn are_disjoint<A: Element, B: Element>(a: &Column<A>, b: &Column<B>) -> bool {
    if a.actors().len() < b.actors().len() {
        !a.actors().iter().any(|&actor| b.elements.contains(actor))
    } else {
        !b.actors().iter().any(|&actor| a.elements.contains(actor))
    }
}
