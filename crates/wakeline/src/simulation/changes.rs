//! Turns the plain edits that rules made to a world into corrections. The server and prediction both do it, because
//! it also rounds what was written.

use super::{
    finder::Finder,
    output::{Observer, Output},
};
use crate::{
    replication::tracking::Half, rules::rulebook::Rulebook, warning::Warnings, wire::BitWriter,
    world::World,
};

/// Quantises what was edited since the last call, and tells `observer` what changed.
pub(crate) fn flush_changes<I>(
    rules: &Rulebook<I>,
    world: &mut World,
    half: Half,
    scratch: &mut BitWriter,
    finder: &mut Finder,
    observer: &mut impl Observer<I>,
    warnings: &mut Warnings,
) {
    let journal = world.journal().expect("only a tracked world is flushed");
    for actor in journal.destroyed.drain(..) {
        finder.note(actor);
        observer.observe(Output::Destroyed { half, actor });
    }
    for actor in journal.spawned.drain(..) {
        finder.note(actor);
        observer.observe(Output::Placed(actor));
    }
    for kind in rules.kinds.iter() {
        let refused = kind.tracker.flush(world, &rules.locator, scratch, &mut |actor, change| {
            finder.note(actor);
            observer.observe(Output::Corrected { half, actor, kind: kind.id, change });
        });
        if let Some(oversized) = refused {
            oversized.warn(warnings);
        }
    }
    finder.begin_phase();
}
