//! Reads and writes a saved world's SQLite tables, and refuses a file that is damaged or too new. `docs/files.md`
//! describes the format.

use std::{collections::BTreeMap, fmt};

use anyhow::{Context, Result, anyhow, ensure};
use boatgame_rules::{FlotsamRecord, Generator, Land, PlayerRecord, RaceRecord, Records, Token};
use miniz_oxide::{deflate::compress_to_vec_zlib, inflate::decompress_to_vec_zlib_with_limit};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, params};
use serde::de::DeserializeOwned;
use wakeline::{grid::Cell, plain_text};
use wakeline_net::Identity;

/// It rises with any change that an earlier release would misread, and `read` must then still take every earlier one.
const VERSION: u32 = 2;
const APPLICATION: u32 = u32::from_be_bytes(*b"Boat");
const MAX_CHUNK_BYTES: usize = 32 * 1024;
const COMPRESSION_LEVEL: u8 = 6;
/// A cause may quote the file.
const MAX_CAUSE_BYTES: usize = 300;

const TABLES: &str = "
    CREATE TABLE world (seed INTEGER NOT NULL, terrain INTEGER NOT NULL, identity BLOB NOT NULL, flotsam TEXT NOT NULL) STRICT;
    CREATE TABLE players (token BLOB PRIMARY KEY, record TEXT NOT NULL) STRICT;
    CREATE TABLE land (x INTEGER, y INTEGER, layers BLOB NOT NULL, PRIMARY KEY (x, y)) STRICT;
    CREATE TABLE bans (token BLOB PRIMARY KEY, name TEXT NOT NULL) STRICT;";

/// The second format added this table, and fields that have defaults.
const RACES_TABLE: &str = "CREATE TABLE races
    (x INTEGER, y INTEGER, name TEXT NOT NULL, millis INTEGER NOT NULL, PRIMARY KEY (x, y)) STRICT;";

/// A world has this table only once someone has hosted it.
const HOST_TABLE: &str =
    "CREATE TABLE IF NOT EXISTS host (token BLOB NOT NULL) STRICT; DELETE FROM host;";

#[derive(Clone, Copy, PartialEq)]
pub enum Volume {
    Local,
    /// Between the machines of a fleet.
    Shared,
}

/// What never changes in a world.
pub struct Header {
    pub seed: u64,
    pub generator: Generator,
    pub identity: Identity,
}

/// Why a file is no world that this build can open.
#[derive(Debug)]
pub struct Unreadable(String);

impl Unreadable {
    pub fn damaged(cause: impl fmt::Display) -> Self {
        Self(format!(
            "it is damaged ({}); put a backup in its folder's place",
            plain_text(&cause.to_string(), MAX_CAUSE_BYTES)
        ))
    }

    fn bad_row(table: &str, row: i64, cause: &anyhow::Error) -> Self {
        let mend = if table == "world" { "mend" } else { "mend or delete" };
        Self(format!(
            "it is damaged (in the table `{table}`, at rowid {row}, {}); {mend} that row with sqlite3, or put a backup in its folder's place",
            plain_text(&format!("{cause:#}"), MAX_CAUSE_BYTES)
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
        "PRAGMA journal_mode = MEMORY; PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION}; {TABLES} {RACES_TABLE}"
    ))?;
    let values =
        params![header.seed.cast_signed(), header.generator.version(), header.identity.to_bytes()];
    database.execute("INSERT INTO world VALUES (?, ?, ?, '[]')", values)?;
    Ok(())
}

/// Each save waits for the disk, so that it outlasts a power cut, which on macOS takes `fullfsync`.
pub fn prepare_to_write(database: &Connection, volume: Volume) -> Result<()> {
    database.execute_batch(
        "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON;",
    )?;
    database.execute_batch(match volume {
        // With a log, a backup holds up no save.
        Volume::Local => "PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 100;",
        // A log needs shared memory, which machines do not have. So here a save waits for a backup.
        Volume::Shared => "PRAGMA journal_mode = DELETE; PRAGMA busy_timeout = 10000;",
    })?;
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

    let terrain: u32 = database.query_one("SELECT terrain FROM world", [], |row| row.get(0))?;
    let newest = Generator::default().version();
    ensure!(terrain <= newest, Unreadable::newer("terrain", terrain, newest));
    let generator = Generator::with_version(terrain)
        .with_context(|| format!("there is no terrain version {terrain}"))?;
    let world = rows(database, "world", |row| {
        let identity = Identity::from_bytes(&column::<Vec<u8>>(row, "identity")?)
            .context("`identity` is no private key")?;
        let flotsam: Vec<FlotsamRecord> = json(row, "flotsam")?;
        flotsam
            .iter()
            .try_for_each(FlotsamRecord::check)
            .map_err(|problem| anyhow!("in `flotsam`, {problem}"))?;
        Ok(((), (column::<i64>(row, "seed")?.cast_unsigned(), identity, flotsam)))
    })?;
    let (seed, identity, flotsam) = world.into_values().next().expect("the table has one row");
    let has_host = database
        .query_one("SELECT 1 FROM sqlite_schema WHERE name = 'host'", [], |_| Ok(()))
        .optional()?;
    let hosts =
        has_host.map(|()| rows(database, "host", |row| Ok((token(row)?, ())))).transpose()?;
    let records = Records {
        players: rows(database, "players", player)?,
        land: rows(database, "land", |row| {
            let cell = Cell { x: column(row, "x")?, y: column(row, "y")? };
            let bytes = decompress_to_vec_zlib_with_limit(
                &column::<Vec<u8>>(row, "layers")?,
                MAX_CHUNK_BYTES,
            );
            let land = bytes.ok().and_then(|bytes| Land::from_bytes(&bytes));
            Ok((
                cell,
                land.with_context(|| {
                    format!("`layers` of the chunk at {}, {} is no land", cell.x, cell.y)
                })?
                .into(),
            ))
        })?,
        flotsam: Some(flotsam),
        bans: Some(rows(database, "bans", |row| Ok((token(row)?, column(row, "name")?)))?),
        host: hosts.and_then(|hosts| hosts.into_keys().next()),
        races: if version > 1 { rows(database, "races", race)? } else { BTreeMap::new() },
    };
    Ok((Header { seed, generator, identity }, records))
}

fn race(row: &Row) -> Result<(Cell, RaceRecord)> {
    let course = Cell { x: column(row, "x")?, y: column(row, "y")? };
    Ok((course, RaceRecord { name: column(row, "name")?, millis: column(row, "millis")? }))
}

fn player(row: &Row) -> Result<(Token, Option<PlayerRecord>)> {
    let record: PlayerRecord = json(row, "record")?;
    record
        .check()
        .map_err(|problem| anyhow!("in the `record` of \"{}\", {problem}", record.name()))?;
    Ok((token(row)?, Some(record)))
}

fn token(row: &Row) -> Result<Token> {
    column(row, "token").map(Token)
}

fn column<T: rusqlite::types::FromSql>(row: &Row, name: &str) -> Result<T> {
    row.get(name).map_err(|_| anyhow!("`{name}` is missing, or has the wrong type or size"))
}

fn json<T: DeserializeOwned>(row: &Row, name: &str) -> Result<T> {
    let text: String = column(row, name)?;
    let mut reader = serde_json::Deserializer::from_str(&text);
    let value = serde_path_to_error::deserialize(&mut reader)
        .map_err(|error| anyhow!("in `{name}`, {error}"))?;
    reader.end().map_err(|error| anyhow!("in `{name}`, {error}"))?;
    Ok(value)
}

fn rows<K: Ord, V>(
    database: &Connection,
    table: &str,
    entry: fn(&Row) -> Result<(K, V)>,
) -> Result<BTreeMap<K, V>> {
    let named = |row: &Row| {
        let number = row.get(0)?;
        entry(row).map_err(|cause| anyhow::Error::msg(Unreadable::bad_row(table, number, &cause)))
    };
    database.prepare(&format!("SELECT rowid, * FROM {table}"))?.query_and_then([], named)?.collect()
}

pub fn write(database: &mut Connection, changes: &Records) -> Result<()> {
    let all = database.transaction()?;
    // With the first change, so that a world is wholly of one format, and one that is only looked at stays as it was.
    if all.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 1 {
        all.execute_batch(&format!("{RACES_TABLE} PRAGMA user_version = {VERSION};"))?;
    }
    for (Cell { x, y }, RaceRecord { name, millis }) in &changes.races {
        all.execute("REPLACE INTO races VALUES (?, ?, ?, ?)", params![x, y, name, millis])?;
    }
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
    if let Some(Token(token)) = changes.host {
        all.execute_batch(HOST_TABLE)?;
        all.execute("INSERT INTO host VALUES (?)", [token])?;
    }
    all.commit()?;
    // So that the file alone is the world, for whoever copies it or copies over it. While a backup reads, it has to wait.
    _ = database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    Ok(())
}
