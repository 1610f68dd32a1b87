//! Remembers the players who are gone, and hands the world's changes to whoever saves them.
//!
//! Changes go in numbered batches, each of which leaves the world as it was at the end of one tick.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use wakeline::{ActorId, Applicant, PlayerId, Referee, Rules};

use crate::{
    Berth, Controls, FlotsamRecord, Paid, PlayerRecord, Purse, Records, TICK_RATE, Token, cargo,
    crew, harbour, talk,
};

/// Past so many, a newcomer takes the place of one who has nothing to lose.
const MAX_PLAYERS: usize = 100_000;
const MAX_BANS: usize = 10_000;

/// A world's memory. Its copies share it, so that the rules have one and whoever saves the world another.
///
/// The default is saved by nobody, and lasts as long as the server does.
#[derive(Clone, Default)]
pub struct Archive(Arc<Mutex<Shelves>>);

#[derive(Default)]
struct Shelves {
    is_saved: bool,
    players: BTreeMap<Token, PlayerRecord>,
    /// Those who are gone, and have nothing to lose.
    blank: BTreeSet<Token>,
    /// What those who are gone were still owed. Their records count it already.
    owed: BTreeMap<Token, Owed>,
    bans: BTreeMap<Token, String>,
    /// The land and the flotsam, until the world starts.
    scenery: Records,
    has_flotsam: bool,
    /// The changes since the last batch, and the batches that nobody has taken.
    draft: Records,
    sealed: Records,
    is_due: bool,
    last_sealed: u64,
    last_saved: u64,
    warning: Option<String>,
    is_warning_new: bool,
}

/// On a boat: whose record it is.
#[derive(Clone)]
pub(crate) struct Deed(Token, Archive);

/// On a boat: a delivery that is shown as paid once a batch is saved.
#[derive(Clone)]
pub(crate) struct Owed {
    pub(crate) paid: Paid,
    batch: u64,
}

impl Archive {
    /// The archive of a saved world. It pays no delivery until that is [confirmed](Self::confirm) as saved.
    pub fn of(mut records: Records) -> Self {
        let players = mem::take(&mut records.players).into_iter();
        let players: BTreeMap<_, _> =
            players.filter_map(|(token, record)| Some((token, record?))).collect();
        Self(Arc::new(Mutex::new(Shelves {
            is_saved: true,
            blank: players
                .iter()
                .filter(|(_, record)| record.is_blank())
                .map(|(token, _)| *token)
                .collect(),
            players,
            bans: records.bans.take().unwrap_or_default(),
            has_flotsam: records.flotsam.as_ref().is_some_and(|all| !all.is_empty()),
            scenery: records,
            ..Shelves::default()
        })))
    }

    /// Takes what has changed since the last call, with the number of the newest batch in it.
    pub fn take_changes(&self) -> (u64, Records) {
        let mut shelves = self.lock();
        (shelves.last_sealed, mem::take(&mut shelves.sealed))
    }

    /// Says that all up to a batch is safe on disk.
    pub fn confirm(&self, batch: u64) {
        self.lock().last_saved = batch;
    }

    /// Has the next tick end a batch, and gives its number.
    pub fn ask_for_batch(&self) -> u64 {
        let mut shelves = self.lock();
        shelves.is_due = true;
        shelves.last_sealed + 1
    }

    /// The newest batch that is safe on disk, if anyone saves this world.
    pub fn last_saved(&self) -> Option<u64> {
        let shelves = self.lock();
        shelves.is_saved.then_some(shelves.last_saved)
    }

    /// Tells the players, and each who joins, why the world is not being saved. With nothing, it tells that it is again.
    pub fn warn(&self, warning: Option<&str>) {
        let mut shelves = self.lock();
        shelves.is_warning_new |= shelves.warning.as_deref() != warning;
        shelves.warning = warning.map(String::from);
    }

    /// The warning that stands.
    pub fn warning(&self) -> Option<String> {
        self.lock().warning.clone()
    }

    pub(crate) fn bans(&self) -> BTreeMap<Token, String> {
        self.lock().bans.clone()
    }

    pub(crate) fn set_bans(&self, bans: BTreeMap<Token, String>) -> Result<(), &'static str> {
        (bans.len() <= MAX_BANS).then_some(()).ok_or("10,000 players are already banned")?;
        let mut shelves = self.lock();
        (shelves.draft.bans, shelves.bans, shelves.is_due) = (Some(bans.clone()), bans, true);
        Ok(())
    }

    pub(crate) fn admit(&self, applicant: &Applicant) -> Result<(), &'static str> {
        let (shelves, Some(token)) = (self.lock(), applicant.key().map(Token::of)) else {
            return Ok(());
        };
        if shelves.bans.contains_key(&token) {
            Err("you are banned from this server")
        } else if shelves.is_full()
            && shelves.blank.is_empty()
            && !shelves.players.contains_key(&token)
        {
            Err("this world has 100,000 players on record, and takes no more")
        } else {
            Ok(())
        }
    }

    /// Gives a player the boat that they last had, or else the one that `launch` makes.
    pub(crate) fn give_boat(
        &self,
        world: &mut Referee<Controls>,
        player: PlayerId,
        launch: impl FnOnce(&mut Referee<Controls>) -> ActorId,
    ) {
        let token =
            world.key(player).map(Token::of).or(world.is_admin(player).then_some(Token::HOST));
        // An admin can leave a boat behind, or take one over.
        let afloat =
            world.iter::<Deed>().find(|(_, deed)| Some(deed.0) == token).map(|(boat, _)| boat);
        match afloat {
            Some(boat) if crew::captain_of(world, boat).is_none() => {
                let actor = crew::walker_of(world, boat).unwrap_or(boat);
                return world.control(player, Some(actor));
            }
            Some(boat) => _ = (put_away(world, boat), world.remove::<Deed>(boat)),
            None => {}
        }
        let record = token.and_then(|token| self.lock().check_out(token));
        let [boat, actor] = match record {
            Some(record) => record.restore(world, harbour::name_of(world, player)),
            None => [launch(world); 2],
        };
        if let Some(owed) = token.and_then(|token| self.lock().owed.remove(&token)) {
            world
                .get_mut::<Purse>(boat)
                .into_iter()
                .for_each(|purse| purse.take_back(owed.paid.coins));
            world.insert(boat, owed);
        }
        token.map(|token| world.insert(boat, Deed(token, self.clone())));
        world.control(player, Some(actor));
    }

    fn lock(&self) -> MutexGuard<'_, Shelves> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Brings back the land and the flotsam.
    pub(crate) fn start(&self, world: &mut Referee<Controls>) {
        let mut shelves = self.lock();
        if !shelves.is_saved {
            *shelves = Shelves { warning: shelves.warning.take(), ..Shelves::default() };
        }
        let Records { land, flotsam, .. } = mem::take(&mut shelves.scenery);
        for (cell, land) in land {
            world
                .load_chunk(cell, Arc::unwrap_or_clone(land))
                .expect("a chunk of land is far under the limit");
        }
        flotsam.iter().flatten().for_each(|it| it.restore(world));
    }

    fn end_tick(&self, world: &mut Referee<Controls>) {
        let mut shelves = self.lock();
        let last_saved = shelves.last_saved;
        shelves.owed.retain(|_, owed| owed.batch > last_saved);
        let settled = world.iter::<Owed>().filter(|(_, owed)| owed.batch <= last_saved);
        for boat in settled.map(|(boat, _)| boat).collect::<Vec<_>>() {
            world.remove::<Owed>(boat).map(|owed| cargo::pay(world, boat, &owed.paid));
        }
        if mem::take(&mut shelves.is_warning_new) && world.tick() > 1 {
            talk::announce(
                world,
                shelves.warning.as_deref().unwrap_or("The world is being saved again."),
            );
        }
        if shelves.is_due || world.tick().is_multiple_of(TICK_RATE) {
            shelves.seal(world);
        }
    }
}

impl Shelves {
    fn is_full(&self) -> bool {
        self.players.len() >= MAX_PLAYERS
    }

    fn check_out(&mut self, token: Token) -> Option<PlayerRecord> {
        self.blank.remove(&token);
        self.players.get(&token).cloned()
    }

    fn note(&mut self, token: Token, record: PlayerRecord) {
        let known = self.players.get(&token);
        if known == Some(&record) {
            return;
        }
        if known.is_none()
            && self.is_full()
            && let Some(forgotten) = self.blank.pop_first()
        {
            self.players.remove(&forgotten);
            self.draft.players.insert(forgotten, None);
        }
        self.draft.players.insert(token, Some(record.clone()));
        self.players.insert(token, record);
    }

    fn seal(&mut self, world: &mut Referee<Controls>) {
        self.is_due = false;
        if !self.is_saved {
            self.draft = Records::default();
            return;
        }
        let ashore: BTreeMap<_, _> =
            world.iter::<Berth>().map(|(walker, Berth(boat))| (*boat, walker)).collect();
        for (boat, Deed(token, _)) in world.iter() {
            let walker = world.net_id(boat).and_then(|boat| ashore.get(&boat).copied());
            PlayerRecord::of(world, boat, walker)
                .into_iter()
                .for_each(|record| self.note(*token, record));
        }
        for cell in world.take_edited_chunks() {
            self.draft.land.extend(world.ground().share(cell).map(|land| (cell, land)));
        }
        let flotsam = FlotsamRecord::all(world);
        if mem::replace(&mut self.has_flotsam, !flotsam.is_empty()) || self.has_flotsam {
            self.draft.flotsam = Some(flotsam);
        }
        self.sealed.merge(mem::take(&mut self.draft));
        self.last_sealed += 1;
    }
}

/// It goes last, so that a batch has all that the tick did.
pub(crate) fn register(rules: Rules<Controls>, archive: &Archive) -> Rules<Controls> {
    let (at_tick, at_leave) = (archive.clone(), archive.clone());
    rules
        .server_only::<Deed>()
        .server_only::<Owed>()
        .referee(move |world| at_tick.end_tick(world))
        .on_leave(move |world, _| {
            // A server that stops runs no more ticks.
            if world.players().len() == 1 {
                at_leave.lock().seal(world);
            }
        })
}

/// Records a boat that is about to be removed.
pub(crate) fn put_away(world: &Referee<Controls>, boat: ActorId) -> Option<()> {
    let (Deed(token, archive), record) =
        (world.get(boat)?, PlayerRecord::of(world, boat, crew::walker_of(world, boat))?);
    let mut shelves = archive.lock();
    let is_blank = record.is_blank();
    shelves.note(*token, record);
    shelves.owed.extend(world.get::<Owed>(boat).map(|owed| (*token, owed.clone())));
    shelves.blank.extend(is_blank.then_some(*token));
    Some(())
}

/// Pays a boat once that can no longer be lost.
pub(crate) fn pay_when_saved(world: &mut Referee<Controls>, boat: ActorId, paid: Paid) {
    let archive =
        world.get(boat).map(|Deed(_, archive)| archive).filter(|it| it.last_saved().is_some());
    match archive.map(Archive::ask_for_batch) {
        Some(batch) => _ = world.insert(boat, Owed { paid, batch }),
        None => _ = cargo::pay(world, boat, &paid),
    }
}
