//! Keeps accounts, worlds' saves and used tickets in SQLite. Each change is one transaction, which is on the disk before
//! it is answered.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, params};
use sha2::{Digest, Sha256};

use super::{
    calls::{Bytes, Commit, Lease, Login, Open, Pass, Redeem, Verdict},
    ticket::{LIFETIME, Ticket},
};
use crate::game::WORLDS;

const MAX_ACCOUNTS: i64 = 1_000_000;
const TAKEN_OVER: &str = "another process has taken this world over";
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS signing (id INTEGER PRIMARY KEY, key BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS accounts (
        id INTEGER PRIMARY KEY, key_hash BLOB NOT NULL UNIQUE, world TEXT NOT NULL, actors BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS worlds (
        name TEXT PRIMARY KEY, epoch INTEGER NOT NULL, serial INTEGER NOT NULL, invite TEXT, save BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS used_tickets (nonce BLOB PRIMARY KEY, expires INTEGER NOT NULL);";

/// The realm's database. Each `now` is the time since the Unix epoch.
pub struct Ledger {
    db: Connection,
    key: [u8; 32],
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).ok().context("the system has no random numbers")?;
    Ok(bytes)
}

/// The serial of the last commit, if the lease still holds.
fn last_serial(db: &Connection, lease: &Lease) -> Result<Option<i64>> {
    let query = "SELECT serial FROM worlds WHERE name = ? AND epoch = ?";
    Ok(db.query_row(query, params![lease.world, lease.epoch], |row| row.get(0)).optional()?)
}

impl Ledger {
    /// A missing file is made.
    pub fn at(path: &Path) -> Result<Self> {
        let db = Connection::open(path)?;
        db.execute_batch(SCHEMA)?;
        db.execute("INSERT OR IGNORE INTO signing VALUES (1, ?)", [random::<32>()?])?;
        let key = db.query_row("SELECT key FROM signing", [], |row| row.get(0))?;
        Ok(Self { db, key })
    }

    /// Answers a [`Login`].
    pub fn login(&mut self, Login(key): Login, now: Duration) -> Result<Verdict<Pass>> {
        let hash = &Sha256::digest(key.0)[..];
        self.db.execute(
            "INSERT OR IGNORE INTO accounts (key_hash, world, actors)
             SELECT ?, ?, x'' WHERE (SELECT ifnull(max(id), 0) FROM accounts) < ?",
            params![hash, WORLDS[0], MAX_ACCOUNTS],
        )?;
        let found = self.db.query_row(
            "SELECT id, world, invite FROM accounts LEFT JOIN worlds ON name = world WHERE key_hash = ?",
            [hash],
            |row| <(i64, String, Option<String>)>::try_from(row),
        );
        Ok(match found.optional()? {
            None => Err("the realm has no room for another account".into()),
            Some((_, world, None)) => Err(format!("the world `{world}` is starting; try again")),
            Some((account, world, Some(invite))) => {
                let expires = now + LIFETIME;
                let ticket = Ticket { account, world: world.clone(), expires, nonce: random()? };
                Ok(Pass { world, invite, ticket: Bytes(ticket.sign(&self.key)) })
            }
        })
    }

    /// Answers an [`Open`].
    pub fn open(&mut self, Open(world): Open) -> Result<Verdict<(Lease, Bytes)>> {
        let change = self.db.transaction()?;
        let (epoch, save) = change.query_row(
            "INSERT INTO worlds VALUES (?, 1, 0, NULL, x'')
             ON CONFLICT DO UPDATE SET epoch = epoch + 1, serial = 0, invite = NULL RETURNING epoch, save",
            [&world],
            |row| row.try_into(),
        )?;
        change.commit()?;
        Ok(Ok((Lease { world, epoch }, Bytes(save))))
    }

    /// Answers a [`Redeem`].
    pub fn redeem(&mut self, call: Redeem, now: Duration) -> Result<Verdict<(i64, Bytes)>> {
        let (Redeem(lease, ticket), change) = (call, self.db.transaction()?);
        let refuse = |reason: &str| Ok(Err(reason.into()));
        if last_serial(&change, &lease)?.is_none() {
            return refuse(TAKEN_OVER);
        }
        let Some(ticket) = Ticket::verify(&ticket.0, &self.key) else {
            return refuse("your ticket is not valid; go to the lobby");
        };
        if ticket.expires < now {
            return refuse("your ticket is too old; go to the lobby");
        }
        let query = "SELECT actors FROM accounts WHERE id = ? AND world = ?";
        let actors =
            change.query_row(query, params![ticket.account, lease.world], |row| row.get(0));
        let Some(actors) = actors.optional()?.filter(|_| ticket.world == lease.world) else {
            return refuse("you belong in another world; go to the lobby");
        };
        // A day's margin, in case the clock is set back.
        change.execute(
            "DELETE FROM used_tickets WHERE expires < ? - 86400",
            [now.as_secs() as i64],
        )?;
        let used = params![ticket.nonce, ticket.expires.as_secs() as i64];
        if change.execute("INSERT OR IGNORE INTO used_tickets VALUES (?, ?)", used)? == 0 {
            return refuse("your ticket has been used; go to the lobby");
        }
        change.commit()?;
        Ok(Ok((ticket.account, Bytes(actors))))
    }

    /// Answers a [`Commit`].
    pub fn commit(&mut self, commit: Commit) -> Result<Verdict<()>> {
        let Commit { lease, serial, invite, save, departures } = commit;
        let change = self.db.transaction()?;
        match last_serial(&change, &lease)? {
            None => return Ok(Err(TAKEN_OVER.into())),
            Some(last) if serial <= last => return Ok(Ok(())),
            Some(_) => {}
        }
        change.execute(
            "UPDATE worlds SET serial = ?, invite = ?, save = ? WHERE name = ?",
            params![serial, invite, save.0, lease.world],
        )?;
        for it in departures {
            change.execute(
                "UPDATE accounts SET actors = ?, world = ? WHERE id = ? AND world = ?",
                params![it.actors.0, it.world, it.account, lease.world],
            )?;
        }
        change.commit()?;
        Ok(Ok(()))
    }
}
