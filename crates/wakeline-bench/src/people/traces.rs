//! Reads recordings of people from CSV files: a line of column names, then a row for each tick.

use std::{
    f32::consts::{FRAC_PI_2, PI},
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use csv::{ByteRecord, ReaderBuilder, Trim};
use wakeline::{Stick, input::Aim};

use super::{Hands, Pad};
use crate::{Actions, TICK_RATE, Workload};

/// A shorter recording would repeat too often to be like a person.
const FEWEST_ROWS: usize = TICK_RATE as usize;
/// A value that was rounded when it was saved may be this far out of its range.
const ROUNDING: f32 = 0.01;

const AIM_COLUMNS: [(&str, Values); 7] = [
    ("yaw", Values::Within(PI, "radians from -3.14 to 3.14")),
    ("pitch", Values::Within(FRAC_PI_2, "radians from -1.57 to 1.57")),
    ("right", Values::Keys),
    ("forward", Values::Keys),
    ("jump", Values::Button),
    ("fire", Values::Button),
    ("crouch", Values::Button),
];
const AXIS: Values = Values::Within(1.0, "a number from -1 to 1");
const STICK_COLUMNS: [(&str, Values); 2] = [("steer", AXIS), ("throttle", AXIS)];

/// A folder's recordings of one kind, in the order of their names. Clones share the rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Traces {
    /// From `aim/*.csv`.
    #[non_exhaustive]
    Aim(Vec<Arc<[Hands]>>),
    /// From `stick/*.csv`.
    #[non_exhaustive]
    Stick(Vec<Arc<[Pad]>>),
}

/// Why recordings cannot be played.
#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    /// The workload makes up its own inputs.
    #[error("`{0}` plays no recordings: --traces is for shooter, shooter16, racers and arena")]
    Unused(Workload),
    /// A file or a folder cannot be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    /// A folder has no recordings.
    #[error("{} has no .csv files", .0.display())]
    NoFiles(PathBuf),
    /// A file is not a recording: its path, the line, and what is wrong there.
    #[error("{}:{}: {}", .0.display(), .1, .2)]
    Malformed(PathBuf, usize, String),
}

/// What a column may hold.
#[derive(Clone, Copy)]
enum Values {
    /// Up to this far from zero, and how to say so.
    Within(f32, &'static str),
    Keys,
    Button,
}

impl Values {
    fn parse(self, field: &[u8]) -> Option<f32> {
        let value: f32 = str::from_utf8(field).ok()?.parse().ok()?;
        let is_allowed = match self {
            Self::Within(limit, _) => value.abs() <= limit + ROUNDING,
            Self::Keys => [-1.0, 0.0, 1.0].contains(&value),
            Self::Button => [0.0, 1.0].contains(&value),
        };
        is_allowed.then_some(value)
    }

    fn in_words(self) -> &'static str {
        match self {
            Self::Within(_, words) => words,
            Self::Keys => "-1, 0 or 1",
            Self::Button => "0 or 1",
        }
    }
}

impl Traces {
    /// Reads the recordings under `folder` that a workload plays.
    pub fn read(folder: &Path, workload: Workload) -> Result<Self, TraceError> {
        if !workload.takes_traces() {
            return Err(TraceError::Unused(workload));
        }
        if workload == Workload::Racers {
            let pad = |[steer, throttle]: [f32; 2]| Pad { steer, throttle };
            return read_folder(&folder.join("stick"), STICK_COLUMNS, pad).map(Self::Stick);
        }
        read_folder(&folder.join("aim"), AIM_COLUMNS, hands).map(Self::Aim)
    }
}

fn hands([yaw, pitch, right, forward, jump, fire, crouch]: [f32; 7]) -> Hands {
    let mut actions = Actions::empty();
    actions.set(Actions::JUMP, jump == 1.0);
    actions.set(Actions::FIRE, fire == 1.0);
    actions.set(Actions::CROUCH, crouch == 1.0);
    Hands { keys: Stick::new(right, forward), aim: Aim::new(yaw, pitch), actions }
}

fn read_folder<T, const N: usize>(
    folder: &Path,
    columns: [(&str, Values); N],
    tick: fn([f32; N]) -> T,
) -> Result<Vec<Arc<[T]>>, TraceError> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(|error| TraceError::Unreadable(folder.into(), error))?;
    paths.retain(|path: &PathBuf| is_recording(path));
    paths.sort();
    if paths.is_empty() {
        return Err(TraceError::NoFiles(folder.into()));
    }
    paths.iter().map(|path| Ok(read_file(path, columns)?.into_iter().map(tick).collect())).collect()
}

/// Hidden files are left out, since macOS and editors put their own beside the real ones.
fn is_recording(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
        && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
}

fn read_file<const N: usize>(
    path: &Path,
    columns: [(&str, Values); N],
) -> Result<Vec<[f32; N]>, TraceError> {
    let text = fs::read(path).map_err(|error| TraceError::Unreadable(path.into(), error))?;
    let malformed = |record: &ByteRecord, problem| {
        TraceError::Malformed(path.into(), line_of(record, &text), problem)
    };
    let mut records = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_slice())
        .into_byte_records()
        .map(|record| record.expect("bytes in memory, in rows of any length, can always be read"))
        .filter(|record| !record.as_slice().is_empty());

    let Some(header) = records.next() else {
        return Err(TraceError::Malformed(path.into(), 1, "the file is empty".into()));
    };
    let places = find_columns(&header, columns).map_err(|problem| malformed(&header, problem))?;
    let (mut rows, mut last) = (Vec::new(), header.clone());
    for record in records {
        let row = parse_row(&record, header.len(), places, columns);
        rows.push(row.map_err(|problem| malformed(&record, problem))?);
        last = record;
    }
    if rows.len() < FEWEST_ROWS {
        let count = rows.len();
        let problem = format!("the file ends after {count} rows, and needs {FEWEST_ROWS} or more");
        return Err(malformed(&last, problem));
    }
    Ok(rows)
}

fn find_columns<const N: usize>(
    header: &ByteRecord,
    columns: [(&str, Values); N],
) -> Result<[usize; N], String> {
    let mut places = [0; N];
    for (place, (name, _)) in places.iter_mut().zip(columns) {
        let mut found =
            (0..header.len()).filter(|&index| header[index].eq_ignore_ascii_case(name.as_bytes()));
        *place = found.next().ok_or_else(|| {
            let names = columns.map(|(name, _)| name).join(",");
            format!("no column is named `{name}`: the first line must name {names}, with commas between them, in UTF-8")
        })?;
        if found.next().is_some() {
            return Err(format!("two columns are named `{name}`"));
        }
    }
    Ok(places)
}

fn parse_row<const N: usize>(
    record: &ByteRecord,
    width: usize,
    places: [usize; N],
    columns: [(&str, Values); N],
) -> Result<[f32; N], String> {
    // A field too many or too few, as from a decimal comma, would put values in the wrong columns.
    if record.len() != width {
        return Err(format!("the row has {} fields, and the header has {width}", record.len()));
    }
    let mut row = [0.0; N];
    for ((value, place), (name, values)) in row.iter_mut().zip(places).zip(columns) {
        *value = values.parse(&record[place]).ok_or_else(|| {
            let found = String::from_utf8_lossy(&record[place]);
            format!(
                "`{name}` is \"{:.40}\", and must be {}",
                found.escape_debug().to_string(),
                values.in_words()
            )
        })?;
    }
    Ok(row)
}

/// The reader's own count misses blank lines and the endings of other systems, so this counts from the record's offset.
fn line_of(record: &ByteRecord, text: &[u8]) -> usize {
    let offset = record.position().expect("a record that was read has a position").byte() as usize;
    let gap = text[offset..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
    let count = |ending| text[..offset + gap].iter().filter(|&&byte| byte == ending).count();
    1 + count(b'\n').max(count(b'\r'))
}
