//! Reads and writes a saved world's SQLite tables, and refuses a file that is damaged or too new. `docs/files.md`
//! describes the format.

use std::{collections::BTreeMap, fmt};

use anyhow::{Context, Result, ensure};
use boatgame_rules::{Land, PlayerRecord, Records, Terrain, Token};
use miniz_oxide::{deflate::compress_to_vec_zlib, inflate::decompress_to_vec_zlib_with_limit};
use rusqlite::{Connection, ErrorCode, Row, params};
use wakeline::grid::Cell;
use wakeline_net::Identity;

/// It rises with any change to the tables or the records, and `read` must then still take every earlier one.
const VERSION: u32 = 1;
const APPLICATION: u32 = u32::from_be_bytes(*b"Boat");
const MAX_CHUNK_BYTES: usize = 32 * 1024;
const COMPRESSION_LEVEL: u8 = 6;

const TABLES: &str = "
    CREATE TABLE world (seed INTEGER NOT NULL, terrain INTEGER NOT NULL, identity BLOB NOT NULL, flotsam TEXT NOT NULL) STRICT;
    CREATE TABLE players (token BLOB PRIMARY KEY, record TEXT NOT NULL) STRICT;
    CREATE TABLE land (x INTEGER, y INTEGER, layers BLOB NOT NULL, PRIMARY KEY (x, y)) STRICT;
    CREATE TABLE bans (token BLOB PRIMARY KEY, name TEXT NOT NULL) STRICT;";

/// What never changes in a world.
pub struct Header {
    pub seed: u64,
    pub identity: Identity,
}

/// Why a file is no world that this build can open.
#[derive(Debug)]
pub struct Unreadable(String);

impl Unreadable {
    pub fn damaged(cause: impl fmt::Display) -> Self {
        Self(format!(
            "it is damaged ({}); put a backup in its folder's place",
            cause.to_string().escape_debug()
        ))
    }

    fn newer(part: &str, found: u32, known: u32) -> Self {
        Self(format!(
            "it is from a newer Boat Game, with {part} version {found} where this one has {known}; upgrade to open it"
        ))
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub fn create(database: &Connection, header: &Header) -> Result<()> {
    database.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION}; {TABLES}"
    ))?;
    let values = params![header.seed.cast_signed(), Terrain::VERSION, header.identity.to_bytes()];
    database.execute("INSERT INTO world VALUES (?, ?, ?, '[]')", values)?;
    Ok(())
}

/// With a log, a backup holds up no save. Each save waits for the disk, so that it outlasts a power cut.
pub fn prepare_to_write(database: &Connection) -> Result<()> {
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA busy_timeout = 100;",
    )?;
    Ok(())
}

/// It checks all of the world, and changes none.
pub fn read(database: &Connection) -> Result<(Header, Records)> {
    read_all(database).map_err(|error| {
        let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
        let is_damage = matches!(
            code,
            None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
        );
        if is_damage && !error.is::<Unreadable>() {
            anyhow::Error::msg(Unreadable::damaged(error))
        } else {
            error
        }
    })
}

fn read_all(database: &Connection) -> Result<(Header, Records)> {
    let _one_moment = database.unchecked_transaction()?;
    let number = |pragma| database.pragma_query_value(None, pragma, |row| row.get::<_, u32>(0));
    let version = number("user_version")?;
    ensure!(
        number("application_id")? == APPLICATION && version > 0,
        "it is not a world of Boat Game"
    );
    ensure!(version <= VERSION, Unreadable::newer("format", version, VERSION));
    let verdict: String = database.query_one("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", verdict);

    let world =
        database.query_one("SELECT seed, terrain, identity, flotsam FROM world", [], |row| {
            row.try_into()
        });
    let (seed, terrain, identity, flotsam): (i64, u32, Vec<u8>, String) = world?;
    ensure!(terrain <= Terrain::VERSION, Unreadable::newer("terrain", terrain, Terrain::VERSION));
    ensure!(terrain == Terrain::VERSION, "there is no terrain version {terrain}");
    let identity = Identity::from_bytes(&identity).context("the server's identity is no key")?;
    let records = Records {
        players: rows(database, "SELECT token, record FROM players", player)?,
        land: rows(database, "SELECT x, y, layers FROM land", |row| {
            let bytes =
                decompress_to_vec_zlib_with_limit(row.get_ref(2)?.as_blob()?, MAX_CHUNK_BYTES);
            let land = bytes
                .ok()
                .and_then(|bytes| Land::from_bytes(&bytes))
                .context("some land cannot be read")?;
            Ok((Cell { x: row.get(0)?, y: row.get(1)? }, land.into()))
        })?,
        flotsam: Some(serde_json::from_str(&flotsam).context("the floating cargo cannot be read")?),
        bans: Some(rows(database, "SELECT token, name FROM bans", |row| {
            Ok((Token(row.get(0)?), row.get(1)?))
        })?),
    };
    Ok((Header { seed: seed.cast_unsigned(), identity }, records))
}

fn player(row: &Row) -> Result<(Token, Option<PlayerRecord>)> {
    let record =
        serde_json::from_str(row.get_ref(1)?.as_str()?).ok().filter(PlayerRecord::is_valid);
    Ok((Token(row.get(0)?), Some(record.context("a player's record cannot be read")?)))
}

fn rows<K: Ord, V>(
    database: &Connection,
    query: &str,
    entry: fn(&Row) -> Result<(K, V)>,
) -> Result<BTreeMap<K, V>> {
    database.prepare(query)?.query_and_then([], entry)?.collect()
}

pub fn write(database: &mut Connection, changes: &Records) -> Result<()> {
    let all = database.transaction()?;
    for (Token(token), record) in &changes.players {
        match record {
            Some(record) => all.execute(
                "REPLACE INTO players VALUES (?, ?)",
                params![token, serde_json::to_string(record)?],
            ),
            None => all.execute("DELETE FROM players WHERE token = ?", [token]),
        }?;
    }
    for (Cell { x, y }, land) in &changes.land {
        all.execute(
            "REPLACE INTO land VALUES (?, ?, ?)",
            params![x, y, compress_to_vec_zlib(&land.to_bytes(), COMPRESSION_LEVEL)],
        )?;
    }
    if let Some(flotsam) = &changes.flotsam {
        all.execute("UPDATE world SET flotsam = ?", [serde_json::to_string(flotsam)?])?;
    }
    if let Some(bans) = &changes.bans {
        all.execute("DELETE FROM bans", [])?;
        for (Token(token), name) in bans {
            all.execute("INSERT INTO bans VALUES (?, ?)", params![token, name])?;
        }
    }
    all.commit()?;
    // So that the file alone is the world, for whoever copies it or copies over it. While a backup reads, it has to wait.
    _ = database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    Ok(())
}
