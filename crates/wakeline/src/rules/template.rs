//! Makes a game's worlds. All of them get the same columns in the same order, so that one can be copied into another.

use std::sync::Arc;

use super::Rules;
use crate::{
    input::Input,
    replication::held_input::{Held, Unredacted},
    simulation::players::Membership,
    world::{Chunks, Column, Layout, World, locator::Locator},
};

pub(crate) struct Template {
    all_tags: u64,
    local_tags: u64,
    ground: Option<Arc<Layout>>,
    locator: Arc<Locator>,
    /// Each adds a column to a new world, which may track changes.
    installs: Vec<fn(&mut World, bool)>,
    /// Each sets a global back to its default.
    restores: Vec<fn(&mut World)>,
}

impl Template {
    pub(super) fn new<I: Input>(
        rules: &Rules<I>,
        ground: Option<Arc<Layout>>,
        locator: Locator,
    ) -> Self {
        let mut installs: Vec<fn(&mut World, bool)> = vec![|world, _| {
            world.add_column(Column::<Held<I>>::new(true, false));
            world.add_column(Column::<Unredacted<I>>::new(false, false));
            world.add_column(Column::<Membership>::new(false, false));
        }];
        installs.extend(rules.elements.iter().map(|element| element.install));
        Self {
            all_tags: rules.tags.all,
            local_tags: rules.tags.local,
            ground,
            locator: locator.into(),
            installs,
            restores: rules.elements.iter().filter_map(|element| element.restore).collect(),
        }
    }

    /// An empty world that keeps what each write replaced, so that its changes can be found.
    pub(crate) fn tracked_world(&self) -> World {
        self.build(true)
    }

    pub(crate) fn plain_world(&self) -> World {
        self.build(false)
    }

    /// Empties a world, and sets its globals and its ground back to how they began.
    pub(crate) fn clear(&self, world: &mut World) {
        for actor in world.actors().collect::<Vec<_>>() {
            world.destroy(actor);
        }
        for restore in &self.restores {
            restore(world);
        }
        world.chunks.retain(|_| false);
    }

    fn build(&self, is_tracked: bool) -> World {
        // Bits that the rules do not name as shared never go on the wire.
        let mut world = World::networked(
            self.all_tags,
            !self.all_tags | self.local_tags,
            self.locator.clone(),
            is_tracked,
        );
        world.chunks = Chunks::new(self.ground.clone());
        for install in &self.installs {
            install(&mut world, is_tracked);
        }
        world
    }
}
