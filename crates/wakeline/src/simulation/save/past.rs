//! Saves the recent past of the actors that are shown late, so that a loaded world rewinds as the saved one would.

use std::collections::BTreeSet;

use super::{
    catalog::{Catalog, Home},
    file::{PastTick, actors_of_keys, keys_of},
};
use crate::{
    input::Input,
    replication::{history::History, moment::Moment},
    rules::rulebook::Rulebook,
    stored::error::FileError,
    world::World,
};

/// A history has elements and tags.
fn catalog<I: Input>(rules: &Rulebook<I>) -> Catalog {
    let mut catalog = Catalog::whole(rules);
    catalog.0.retain(|entry| {
        entry.kind.is_some()
            && matches!(entry.home, Home::Tags(_) | Home::Element { is_global: false, .. })
    });
    catalog
}

pub(super) fn write<I: Input>(
    rules: &Rulebook<I>,
    history: &History,
    (world, now): (&World, u64),
) -> Vec<PastTick> {
    let Some(first) = history.lives().map(|(_, life)| life.first).min() else { return Vec::new() };
    let (catalog, mut world) = (catalog(rules), world.clone());
    let write_tick = |tick| {
        let alive =
            history.lives().filter(|&(actor, life)| life.first <= tick && world.contains(actor));
        let actors = Vec::from_iter(alive.map(|(actor, _)| actor));
        history.show(&mut world, &actors, Moment::before(tick, 0), &rules.locator);
        PastTick {
            columns: catalog.columns_of::<I>(&world, &actors),
            actors: keys_of(&world, actors),
        }
    };
    (first.max(now.saturating_sub(history.depth()))..=now).map(write_tick).collect()
}

/// Records each tick again, in a copy of the world where only that tick's actors are late.
pub(super) fn read<I: Input>(
    rules: &Rulebook<I>,
    past: &[PastTick],
    (world, now): (&World, u64),
    history: &mut History,
) -> Result<(), FileError> {
    if past.is_empty() || !rules.kinds.has_shown_late() {
        return Ok(());
    }
    let past = &past[past.len().saturating_sub(history.depth() as usize + 1)..];
    let first = (now + 1).checked_sub(past.len() as u64).ok_or(FileError::Damaged)?;
    let late =
        keys_of(world, rules.kinds.shown_late().flat_map(|kind| kind.codec.actors(world)).copied());
    let all =
        BTreeSet::from_iter(past.iter().flat_map(|tick| tick.actors.iter()).chain(late.iter()));
    let (catalog, mut world) = (catalog(rules), world.clone());
    for (tick, PastTick { actors, columns }) in (first..).zip(past) {
        actors_of_keys(&world, actors)?;
        for entry in &catalog.0 {
            for &&key in all.iter().filter(|&&&key| entry.takes(key)) {
                entry.set::<I>(&mut world, key, None)?;
            }
        }
        let columns =
            Vec::from_iter(columns.iter().filter(|it| catalog.find(&it.name).is_some()).cloned());
        catalog.fill::<I>(&mut world, &columns)?;
        history.record(tick, &world, &rules.kinds, &rules.locator);
    }
    Ok(())
}
