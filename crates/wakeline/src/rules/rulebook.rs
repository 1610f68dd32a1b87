//! A game's rules after they have been checked, compiled into tables that never change. A server or a client shares
//! one rulebook among all its parts.

use std::{
    any::{Any, type_name},
    sync::Arc,
};

use super::{
    Rules, Update,
    fingerprint::agreed_parts,
    hooks::Hooks,
    messages::MessageTypes,
    mistakes::{RulesError, check, warnings},
    saving::Saving,
    template::Template,
    timing::Timing,
};
use crate::{
    grid::{Cell, Space},
    input::{Input, axes::Axes, cleaner::Cleaner},
    replication::{fingerprint::Build, kinds::Kinds},
    simulation::{interact::Interact, resources::ResourceType},
    warning::Warnings,
    world::{Layout, locator::Locator},
};

pub(crate) struct Rulebook<I> {
    pub(crate) timing: Timing,
    pub(crate) kinds: Kinds,
    pub(crate) axes: Axes,
    pub(crate) cleaner: Cleaner,
    pub(crate) local_seats: usize,
    pub(crate) locator: Locator,
    /// How many cells a client sees on each side of its own.
    pub(crate) view_radius: u32,
    /// How many layers it sees above and below its own.
    pub(crate) layer_radius: u32,
    pub(crate) ground: Option<Arc<Layout>>,
    /// The tags that a client sets for itself, and those of them that mark its own actor.
    pub(crate) local_tags: u64,
    pub(crate) controlled_tags: u64,
    pub(crate) fixed: FixedData,
    pub(crate) template: Template,
    pub(crate) updates: Vec<Update<I>>,
    pub(crate) interactions: Vec<fn(&mut Interact<'_, I>)>,
    pub(crate) hooks: Hooks<I>,
    pub(crate) resources: Vec<ResourceType>,
    pub(crate) messages: MessageTypes<I>,
    pub(crate) saving: Saving,
    pub(crate) build: Build,
    pub(crate) warnings: Warnings,
}

impl<I: Input> Rulebook<I> {
    pub(crate) fn new(rules: Rules<I>) -> Result<Arc<Self>, RulesError> {
        check(&rules).map_err(RulesError)?;
        let space = space_of(&rules);
        let kinds = kinds_of(&rules);
        let ground = rules.ground.as_ref().map(|ground| {
            let chunks = space.and_then(|space| space.divided(ground.chunk_size));
            Arc::new((ground.layout)(chunks.unwrap_or(Space::new(ground.chunk_size)), ground.reach))
        });
        let mut extras = rules.extras.clone();
        extras
            .rotations
            .sort_by_key(|it| rules.elements.iter().position(|of| of.type_id == it.element()));
        let locator = kinds.locator(space, rules.teleport_distance, extras);
        let template = Template::new(&rules, ground.clone(), locator.clone());
        let axes = Axes::new(&I::schema());
        Ok(Arc::new(Self {
            build: Build::new(agreed_parts(&rules, space)),
            warnings: warnings(&rules),
            saving: Saving::of(&rules),
            timing: Timing::new(rules.tick_rate, rules.ticks_per_frame, rules.max_rewind),
            locator,
            kinds: kinds.with_columns_of(&template.plain_world()),
            template,
            cleaner: Cleaner::new(&I::schema(), &axes),
            axes,
            local_seats: rules.local_seats,
            layer_radius: rules.layer_radius,
            view_radius: rules.grid.map_or(0, |(_, radius)| radius),
            ground,
            local_tags: rules.tags.local,
            controlled_tags: rules.tags.controlled,
            fixed: FixedData(rules.fixed.into_iter().map(|(data, ..)| data).collect()),
            updates: rules.elements.into_iter().filter_map(|element| element.update).collect(),
            interactions: rules.interactions,
            hooks: rules.hooks,
            resources: rules.resources,
            messages: rules.messages,
        }))
    }
}

impl<I> Rulebook<I> {
    /// The cell of the grid that holds a chunk of the ground. With no grid there is none.
    pub(crate) fn region_of(&self, chunk: Cell) -> Option<Cell> {
        self.locator.cell_of(Some(self.ground.as_ref()?.space.centre(chunk)))
    }
}

fn space_of<I>(rules: &Rules<I>) -> Option<Space> {
    let (cell_size, _) = rules.grid?;
    let space = Space::new(cell_size);
    Some(rules.wrap.map_or(space, |(columns, rows)| space.wrapping(columns, rows)))
}

fn kinds_of<I: Input>(rules: &Rules<I>) -> Kinds {
    let elements = rules.elements.iter().filter_map(|element| {
        let mut kind = element.kind.clone()?;
        kind.audience = rules.audience_of(element.type_id);
        kind.is_component = element.update.is_some();
        kind.is_shown_late = rules.is_shown_late(element.type_id);
        if let Some((.., drawer)) = rules.teleports.iter().find(|it| it.0 == element.type_id) {
            kind.drawer = Some(drawer.clone());
        }
        Some(kind)
    });
    Kinds::new::<I>(rules.tags.all & !rules.tags.local, elements)
}

/// What the game gave to [`Rules::fixed`].
pub(crate) struct FixedData(Vec<Arc<dyn Any + Send + Sync>>);

impl FixedData {
    #[track_caller]
    pub(crate) fn get<T: 'static>(&self) -> &T {
        let Some(data) = self.0.iter().find_map(|data| data.downcast_ref()) else {
            panic!("`{}` is not in this game's rules: give it to `fixed`", type_name::<T>())
        };
        data
    }
}
