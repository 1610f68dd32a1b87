//! A server's memory of its players, bans and race records, whether or not they are on disk, and of what has changed since the
//! last batch was sealed.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
};

use wakeline::{Applicant, grid::Cell};

use crate::{
    land::chunk::Land,
    server::{
        payment::PendingPayments,
        saves::{
            queue::SaveQueue,
            records::{FlotsamRecord, PlayerRecord, RaceRecord, Records, Token},
        },
    },
};

/// Past so many, a newcomer takes the place of one who has nothing to lose.
const MAX_PLAYERS: usize = 100_000;
const MAX_RACE_RECORDS: usize = 10_000;
const MAX_BANS: usize = 10_000;

/// A resource: what one server's world remembers. If the world is not saved, it lasts as long as the server does.
#[derive(Default)]
pub struct Archive {
    is_saved: bool,
    players: BTreeMap<Token, PlayerRecord>,
    /// Players who are gone and have nothing to lose, so that a newcomer may take their place.
    blank: BTreeSet<Token>,
    /// The payments that players were waiting for when they left. Their records count the coins already.
    pending_payments: BTreeMap<Token, PendingPayments>,
    bans: BTreeMap<Token, String>,
    races: BTreeMap<Cell, RaceRecord>,
    /// The player who hosted this world, or to whom the host's boat was given.
    host: Option<Token>,
    /// Whether the host plays in this process, and so needs that boat here.
    has_local_host: bool,
    /// The saved land and flotsam, until the world starts.
    to_restore: Records,
    /// Whether the last batch left any cargo afloat.
    has_flotsam: bool,
    /// The changes since the last batch.
    draft: Records,
    is_batch_due: bool,
    queue: SaveQueue,
}

impl Archive {
    /// The archive of a saved world if it is given that world's records, or else of one that nobody saves.
    pub(crate) fn new(saved: Option<Records>, queue: SaveQueue, warning: Option<&str>) -> Self {
        let mut archive = Self { queue, ..Self::default() };
        archive.queue.warn(warning);
        let Some(mut records) = saved else { return archive };
        archive.is_saved = true;
        for (token, record) in mem::take(&mut records.players) {
            let Some(record) = record else { continue };
            if record.is_blank() {
                archive.blank.insert(token);
            }
            archive.players.insert(token, record);
        }
        archive.bans = records.bans.take().unwrap_or_default();
        archive.races = mem::take(&mut records.races);
        archive.host = records.host;
        archive.has_flotsam = records.flotsam.as_ref().is_some_and(|all| !all.is_empty());
        archive.to_restore = records;
        archive
    }

    /// Whether anyone saves this world.
    pub fn is_saved(&self) -> bool {
        self.is_saved
    }

    /// Where its batches go. Whoever saves the world keeps a copy.
    pub fn queue(&self) -> &SaveQueue {
        &self.queue
    }

    /// Has a batch sealed when the tick ends, or between ticks when the next one does. Gives the batch's number.
    pub fn ask_for_batch(&mut self) -> u64 {
        self.is_batch_due = true;
        self.queue.next_batch()
    }

    /// Notes who plays in this process, by the token that they would have as a guest, so that their boat follows them
    /// when the world moves to a server. One who also has a guest's boat with something to lose keeps that there.
    pub fn set_local_host(&mut self, token: Option<Token>) {
        self.has_local_host = true;
        let has_own = |token: &Token| self.players.get(token).is_some_and(|it| !it.is_blank());
        if let Some(token) = token.filter(|token| !has_own(token)) {
            self.set_host(token);
        }
    }

    /// Whether a host has left a boat here that no player would get.
    pub fn has_unclaimed_host_boat(&self) -> bool {
        self.host.is_none() && self.has_host_boat_to_give()
    }

    pub(crate) fn has_host_boat_to_give(&self) -> bool {
        !self.has_local_host && self.players.get(&Token::HOST).is_some_and(|it| !it.is_blank())
    }

    pub(crate) fn set_host(&mut self, token: Token) {
        if self.host.replace(token) != Some(token) {
            self.draft.host = Some(token);
            self.is_batch_due = true;
        }
    }

    /// The token under which a player's boat is on record.
    pub(crate) fn record_token(&self, token: Token) -> Token {
        if self.host == Some(token) && !self.has_local_host { Token::HOST } else { token }
    }

    /// Each player on record, by the token that a ban needs.
    pub(crate) fn known_players(&self) -> impl Iterator<Item = (Token, &PlayerRecord)> {
        self.players.iter().filter_map(|(&token, record)| {
            let owner = if token == Token::HOST { self.host? } else { token };
            (self.record_token(owner) == token).then_some((owner, record))
        })
    }

    pub(crate) fn warning(&self) -> Option<String> {
        self.queue.warning()
    }

    pub(crate) fn bans(&self) -> &BTreeMap<Token, String> {
        &self.bans
    }

    pub(crate) fn set_bans(&mut self, bans: BTreeMap<Token, String>) -> Result<(), &'static str> {
        if bans.len() > MAX_BANS {
            return Err("10,000 players are already banned");
        }
        self.draft.bans = Some(bans.clone());
        self.bans = bans;
        self.is_batch_due = true;
        Ok(())
    }

    pub(crate) fn race_record(&self, course: Cell) -> Option<&RaceRecord> {
        self.races.get(&course)
    }

    /// Keeps a time if it is the course's best, and says whether it did.
    pub(crate) fn record_race(&mut self, course: Cell, record: RaceRecord) -> bool {
        let is_best = match self.races.get(&course) {
            Some(best) => record.millis < best.millis,
            None => self.races.len() < MAX_RACE_RECORDS,
        };
        if is_best {
            self.draft.races.insert(course, record.clone());
            self.races.insert(course, record);
        }
        is_best
    }

    pub(crate) fn admit(&self, applicant: &Applicant) -> Result<(), &'static str> {
        let Some(token) = applicant.key().map(Token::of) else { return Ok(()) };
        if self.bans.contains_key(&token) {
            Err("you are banned from this server")
        } else if self.is_full()
            && self.blank.is_empty()
            && !self.players.contains_key(&self.record_token(token))
        {
            Err("this world has 100,000 players on record, and takes no more")
        } else {
            Ok(())
        }
    }

    /// Gives the land and the flotsam for a world that is starting. One that is not saved starts with nothing on record.
    pub(super) fn start(&mut self) -> Records {
        if !self.is_saved {
            *self = Self {
                queue: self.queue.clone(),
                has_local_host: self.has_local_host,
                ..Self::default()
            };
        }
        mem::take(&mut self.to_restore)
    }

    /// Notes that a player is back. Gives their record, and the payment that they were waiting for.
    pub(super) fn record_return(
        &mut self,
        token: Token,
    ) -> (Option<PlayerRecord>, Option<PendingPayments>) {
        self.blank.remove(&token);
        (self.players.get(&token).cloned(), self.pending_payments.remove(&token))
    }

    pub(super) fn record_departure(
        &mut self,
        token: Token,
        record: PlayerRecord,
        pending: Option<PendingPayments>,
    ) {
        let is_blank = record.is_blank();
        self.record_player(token, record);
        if let Some(pending) = pending {
            self.pending_payments.insert(token, pending);
        }
        if is_blank {
            self.blank.insert(token);
        }
    }

    pub(super) fn record_player(&mut self, token: Token, record: PlayerRecord) {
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

    pub(super) fn record_land(&mut self, cell: Cell, land: Arc<Land>) {
        self.draft.land.insert(cell, land);
    }

    /// An empty sea is recorded only once, so that an idle world writes nothing.
    pub(super) fn record_flotsam(&mut self, flotsam: Vec<FlotsamRecord>) {
        let had_flotsam = mem::replace(&mut self.has_flotsam, !flotsam.is_empty());
        if had_flotsam || self.has_flotsam {
            self.draft.flotsam = Some(flotsam);
        }
    }

    /// Forgets the payments of absent players that are on disk. Their records already have the coins.
    pub(super) fn forget_payments_up_to(&mut self, last_saved: u64) {
        self.pending_payments.retain(|_, pending| pending.batch > last_saved);
    }

    pub(super) fn is_batch_due(&self) -> bool {
        self.is_batch_due
    }

    /// Queues the changes as one batch, or drops them if nobody saves this world.
    pub(super) fn seal(&mut self) {
        self.is_batch_due = false;
        let batch = mem::take(&mut self.draft);
        if self.is_saved {
            self.queue.push(batch);
        }
    }

    fn is_full(&self) -> bool {
        self.players.len() >= MAX_PLAYERS
    }
}
