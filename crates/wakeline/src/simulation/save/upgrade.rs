//! Brings what a save holds to the names and the shapes of today's rules, or says all that stands in the way.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use super::{
    catalog::{Catalog, Entry, Home},
    file::{Column, MAX_ACTORS, MAX_COUNTER, MAX_PLAYERS, SavedWorld},
};
use crate::{
    ids::NetId,
    rules::{rulebook::Rulebook, saving::Saving},
    stored::{error::FileError, fit::Fitter, shape::Shape},
    text::plain_text,
};

/// Far more than a game can have.
const MAX_COLUMNS: usize = 1024;

pub(crate) fn check_game(saving: &Saving, game: &str) -> Result<(), FileError> {
    if game == saving.game {
        return Ok(());
    }
    let (theirs, ours) = (plain_text(game, 100), &saving.game);
    Err(FileError::OtherRules(format!("its game is `{theirs}`, and this one is `{ours}`")))
}

pub(crate) fn check_counts(saved: &SavedWorld) -> Result<(), FileError> {
    let columns = || saved.past.iter().map(|past| &past.columns).chain([&saved.columns]);
    let is_sound =
        [saved.tick, saved.last_actor, saved.next_player].iter().all(|&it| it < MAX_COUNTER)
            && columns().all(|all| {
                all.len() <= MAX_COLUMNS && all.iter().all(|it| it.keys.len() == it.values.len())
            });
    match (
        is_sound,
        saved.actors.len().max(saved.generations.len()) <= MAX_ACTORS
            && saved.players.len() <= MAX_PLAYERS,
    ) {
        (false, _) => Err(FileError::Damaged),
        (_, false) => Err(FileError::TooLarge),
        _ => Ok(()),
    }
}

pub(super) fn upgrade<I>(
    saved: &mut SavedWorld,
    rules: &Rulebook<I>,
    catalog: &Catalog,
) -> Result<(), FileError> {
    let saving = &rules.saving;
    check_counts(saved)?;
    check_game(saving, &saved.game)?;
    if saved.version > saving.version.into() {
        let (theirs, ours) = (saved.version, saving.version);
        return Err(FileError::OtherRules(format!(
            "their version is {theirs}, and this build's is only {ours}"
        )));
    }
    let mut fitter = Fitter::new(&saving.renames);
    let versions =
        saving.migrations.iter().map(|it| it.version).filter(|&it| u64::from(it) > saved.version);
    for version in BTreeSet::from_iter(versions) {
        for columns in
            saved.past.iter_mut().map(|past| &mut past.columns).chain([&mut saved.columns])
        {
            *columns = mem::take(columns)
                .into_iter()
                .flat_map(|it| migrate(it, version, saving, &mut fitter))
                .collect();
        }
    }

    let names = Vec::from_iter(saved.columns.iter().map(|column| column.name.clone()));
    for columns in saved.past.iter_mut().map(|past| &mut past.columns).chain([&mut saved.columns]) {
        place(columns, &names, saving, catalog, &mut fitter);
    }
    let globals = NetId::GLOBALS.get();
    for column in saved.columns.iter().filter(|_| saved.actors.contains(&globals)) {
        let is_global = matches!(
            catalog.find(&column.name),
            Some(Entry { home: Home::Element { is_global: true, .. }, .. })
        );
        if is_global && !column.keys.contains(&globals) {
            fitter.problems.add(&format!("`{}` has become a global", column.name));
        }
    }
    let size = rules.ground.as_ref().map(|layout| layout.space.cell_size());
    if let Some(size) = size.filter(|size| ![0, size.to_bits().into()].contains(&saved.chunk_size))
    {
        let ground = saving.ground.as_ref().map(|it| it.name());
        if saved.columns.iter().any(|column| Some(&column.name) == ground.as_ref()) {
            let then = f32::from_bits(saved.chunk_size as u32);
            fitter
                .problems
                .add(&format!("ground in chunks of {then} m, where they are now {size} m"));
        }
    }
    fitter.problems.into_result()
}

/// What the game's conversions for one version make of a column.
fn migrate(column: Column, version: u32, saving: &Saving, fitter: &mut Fitter<'_>) -> Vec<Column> {
    let is_old = |old: &str| {
        old == column.name || old == saving.renames.follow(None, &column.name, |_| false)
    };
    let migrations = Vec::from_iter(
        saving.migrations.iter().filter(|it| it.version == version && is_old(&it.old.name())),
    );
    if migrations.is_empty() {
        return vec![column];
    }
    let convert = migrations.into_iter().filter_map(|migration| {
        let mut new = Column {
            name: migration.new.name(),
            shape: Shape::of(&migration.new),
            ..column.clone()
        };
        fitter
            .fit_all(&column.name, [&column.shape, &Shape::of(&migration.old)], &mut new.values)
            .then_some(())?;
        for value in &mut new.values {
            let unread = |_| {
                fitter
                    .problems
                    .add(&format!("`{}` does not read as its migration's old type", column.name))
            };
            *value = (migration.convert)(value).map_err(unread).ok()?.into();
        }
        Some(new)
    });
    convert.collect()
}

/// `names` are those of all the types that the save's rules had.
fn place(
    columns: &mut Vec<Column>,
    names: &[String],
    saving: &Saving,
    catalog: &Catalog,
    fitter: &mut Fitter<'_>,
) {
    columns.retain(|column| !column.keys.is_empty());
    columns.retain_mut(|column| {
        let name =
            saving.renames.follow(None, &column.name, |new| names.iter().any(|it| it == new));
        let entry = catalog.find(name);
        if name.ends_with(" input")
            && saving.renames.is_retired(None, "input")
            && entry.is_some_and(|it| it.shape != column.shape)
        {
            return false;
        }
        let Some(entry) = entry else {
            if !saving.renames.is_retired(None, name) {
                fitter.problems.add(&format!("the type `{name}`"));
            }
            return false;
        };
        if !column.keys.iter().all(|&key| entry.takes(key)) {
            fitter.problems.add(&format!(
                "`{name}` has changed between an element, a global, a resource and ground"
            ));
        }
        fitter.fit_all(name, [&column.shape, &entry.shape], &mut column.values);
        column.name.clone_from(&entry.name);
        true
    });
    let mut earlier = BTreeMap::<_, BTreeSet<u64>>::new();
    for column in
        columns.iter().filter(|it| columns.iter().filter(|other| other.name == it.name).count() > 1)
    {
        let keys = earlier.entry(&column.name).or_default();
        if !column.keys.iter().all(|&key| keys.insert(key)) {
            fitter
                .problems
                .add(&format!("two values that would both become one actor's `{}`", column.name));
        }
    }
}

#[test]
fn each_count_in_a_save_is_refused_just_past_its_limit() {
    let assert_limit = |limit: usize, error, set: fn(&mut SavedWorld, usize)| {
        let outcomes = [limit, limit + 1].map(|count| {
            let mut saved = SavedWorld::default();
            set(&mut saved, count);
            check_counts(&saved)
        });
        assert_eq!(outcomes, [Ok(()), Err(error)]);
    };
    assert_limit(MAX_ACTORS, FileError::TooLarge, |it, count| it.actors.0 = vec![0; count]);
    assert_limit(MAX_ACTORS, FileError::TooLarge, |it, count| it.generations.0 = vec![0; count]);
    assert_limit(MAX_PLAYERS, FileError::TooLarge, |it, count| {
        it.players.resize(count, Box::default())
    });
    assert_limit(MAX_COLUMNS, FileError::Damaged, |it, count| {
        it.columns.resize(count, Column::default())
    });
}
