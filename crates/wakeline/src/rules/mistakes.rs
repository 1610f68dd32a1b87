//! Finds the mistakes in a game's rules before anything runs, and says how to mend each.

use std::{any::TypeId, time::Duration};

use super::{GroundSettings, Rules};
use crate::{
    grid::Space,
    limits::MAX_LOCAL_SEATS,
    replication::{audience::Audience, kinds::Kind},
    warning::{Trap, Warnings},
};

/// The library takes a few of a world's 128 for itself.
const MAX_ELEMENT_TYPES: usize = 120;
const MAX_MESSAGE_TYPES: usize = 64;
const MAX_FIXED_TYPES: usize = 16;
const MAX_REWIND: Duration = Duration::from_secs(2);

/// A mistake in a game's [`Rules`], with what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the game's rules cannot be used: {0}")]
pub struct RulesError(pub(super) String);

pub(super) fn check<I>(rules: &Rules<I>) -> Result<(), String> {
    let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
    require((1..=240).contains(&rules.tick_rate), "the tick rate must be from 1 to 240")?;
    require((1..=16).contains(&rules.ticks_per_frame), "a frame must have from 1 to 16 ticks")?;
    require(rules.ticks_per_frame <= rules.tick_rate, "there must be at least one frame a second")?;
    require(rules.teleport_distance > 0.0, "the teleport distance must be above zero")?;
    require(
        rules.grid.is_some() || rules.wrap.is_none(),
        "`wrap` needs a `grid` or a `view_distance`",
    )?;
    if let Some((cell_size, radius)) = rules.grid {
        require(
            Space::is_cell_size(cell_size),
            "the cell size or view distance must be from 1 m to 1,000 km",
        )?;
        require((1..=8).contains(&radius), "the grid's radius must be from 1 to 8 cells")?;
        let fits = |(columns, rows)| Space::new(cell_size).can_wrap(columns, rows);
        require(
            rules.wrap.is_none_or(fits),
            "`wrap` needs from one cell to a million kilometres each way",
        )?;
    }
    if let Some(height) = rules.extras.layer_height {
        require(rules.grid.is_some(), "`layers` need a `grid` or a `view_distance`")?;
        require(Space::is_cell_size(height), "a layer must be from 1 m to 1,000 km high")?;
        require(rules.layer_radius <= 8, "the layers' radius must be from 0 to 8")?;

        require(
            rules.elements.iter().filter_map(|it| it.kind.as_ref()).any(Kind::has_height),
            "`layers` need an element whose `#[wire(position)]` field is a `Point3`",
        )?;
    }
    require(
        (1..=MAX_LOCAL_SEATS).contains(&rules.local_seats),
        "there must be from 1 to 8 `local_seats`",
    )?;
    for turned in rules.extras.rotations.iter().map(|it| it.element()) {
        let is_public = rules.audience_of(turned) == Audience::All
            && rules.elements.iter().any(|it| it.type_id == turned && it.kind.is_some());
        require(
            is_public,
            "a `rotation` must come from a `component` or a `container` that is no secret",
        )?;
    }
    require(
        rules.tags.controlled & !rules.tags.local == 0,
        "the `controlled_tag` must be among the local ones given to `tags`",
    )?;
    if let Some(GroundSettings { chunk_size, reach, .. }) = rules.ground {
        require(
            Space::is_cell_size(chunk_size) && reach >= 0.0,
            "the ground needs chunks from 1 m to 1,000 km wide, and a reach of zero or more",
        )?;
        let fits = |(cell_size, _)| {
            Space::new(cell_size).divided(chunk_size).is_some()
                && reach + chunk_size / 2.0 < cell_size
        };
        require(
            rules.grid.is_none_or(fits),
            "the ground's chunk size must divide the `grid`'s cell size, and its reach plus half a chunk must be less than a cell",
        )?;
    }
    require(rules.max_rewind <= MAX_REWIND, "`max_rewind` can be at most 2 s")?;
    let late = rules.shown_late.iter().map(|&(element, name)| (element, name, "is shown late"));
    let teleporting =
        rules.teleports.iter().map(|&(element, name, _)| (element, name, "can teleport"));
    let hiding = rules.hooks.hiders.iter().map(|it| (it.element, it.rust_name, "hides its actor"));
    for (type_id, name, role) in late.chain(teleporting).chain(hiding) {
        let replicates = rules
            .elements
            .iter()
            .any(|element| element.type_id == type_id && element.kind.is_some());
        require(
            replicates,
            &format!("`{name}` {role}, so register it with `component` or `container`"),
        )?;
    }
    for hider in &rules.hooks.hiders {
        let is_global =
            rules.elements.iter().any(|it| it.type_id == hider.element && it.restore.is_some());
        require(
            !is_global,
            &format!("`{}` is a global, so it cannot be `hidden`", hider.rust_name),
        )?;
    }
    for &(element, name, audience) in &rules.secrets {
        check_secret(rules, element, audience)
            .map_err(|problem| format!("`{name}` is a secret, so {problem}"))?;
    }
    require(
        rules.elements.len() <= MAX_ELEMENT_TYPES,
        "there can be at most 120 types of element",
    )?;
    require(rules.messages.len() <= MAX_MESSAGE_TYPES, "there can be at most 64 types of message")?;
    require(rules.fixed.len() <= MAX_FIXED_TYPES, "there can be at most 16 types of fixed data")?;
    let elements =
        rules.elements.iter().map(|element| (element.type_id, element.rust_name.to_owned()));
    once_each(elements)?;
    once_each(
        rules
            .teleports
            .iter()
            .map(|(type_id, name, _)| (*type_id, format!("teleport_when::<{name}>"))),
    )?;
    once_each(rules.resources.iter().map(|it| (it.type_id, it.rust_name.to_owned())))?;
    once_each(rules.fixed.iter().map(|(data, schema, _)| ((**data).type_id(), schema.name())))
}

/// What is probably a mistake, but lets a game run.
pub(super) fn warnings<I>(rules: &Rules<I>) -> Warnings {
    let mut warnings = rules.warnings.clone();
    let mut kinds = rules.elements.iter().filter_map(|element| element.kind.as_ref());
    if rules.grid.is_some() && !kinds.any(|kind| kind.has_position()) {
        warnings.warn(Trap::NoPosition, || {
            "the rules have a view distance or a grid, but no element has a position, so every client sees every actor: mark a `Point` field with `#[wire(position)]`".into()
        });
    }
    warnings
}

fn check_secret<I>(
    rules: &Rules<I>,
    element: TypeId,
    audience: Audience,
) -> Result<(), &'static str> {
    let registered = rules.elements.iter().find(|it| it.type_id == element && it.restore.is_none());
    let Some((registered, kind)) = registered.and_then(|it| Some((it, it.kind.as_ref()?))) else {
        return Err("register it with `component` or `container`");
    };
    if rules.audience_of(element) != audience {
        Err("it can be `owner_only` or `group_only`, but not both")
    } else if kind.has_position() {
        Err("it cannot place its actor; keep the point in a field without `#[wire(position)]`")
    } else if rules.is_shown_late(element) {
        Err("it cannot be shown late")
    } else if audience == Audience::Group && registered.update.is_some() {
        Err("it can have an update only if it is `owner_only`; register it with `container`")
    } else {
        Ok(())
    }
}

fn once_each(types: impl Iterator<Item = (TypeId, String)>) -> Result<(), String> {
    let mut seen = Vec::new();
    for (type_id, name) in types {
        if seen.contains(&type_id) {
            return Err(format!("`{name}` is registered twice; register each type once"));
        }
        seen.push(type_id);
    }
    Ok(())
}
