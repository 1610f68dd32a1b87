//! Finds its way about a replay's file: which ticks it has, and what comes next after any of them.

use std::vec;

use crate::{
    replay::format::{RecordedRules, RecordedTick},
    rules::rulebook::Rulebook,
    simulation::save::file::{MAX_COUNTER, SavedWorld},
    stored::{
        error::FileError,
        record::{REPLAY, Record, Sort},
    },
};

const MAX_FILE_BYTES: usize = 2 << 30;
const MAX_RECORDS: usize = 1 << 22;
/// Far more than a recording leaves between keyframes. It bounds what a seek plays.
const MAX_STRETCH_SECONDS: u64 = 60;

pub(super) enum Next {
    Keyframe(Box<SavedWorld>),
    Tick(RecordedTick),
}

pub(super) struct Reel {
    file: Vec<u8>,
    /// The first is a keyframe. Their ticks never fall, and each run of ticks follows on from the record before.
    records: Vec<Record>,
    pub(super) is_cut_short: bool,
    next_record: usize,
    /// What is left of the record before that.
    ticks: vec::IntoIter<RecordedTick>,
}

fn last_tick(record: &Record) -> u64 {
    if record.sort == Sort::Ticks { record.tick + u64::from(record.count) - 1 } else { record.tick }
}

impl Reel {
    pub(super) fn open<I>(rules: &Rulebook<I>, file: Vec<u8>) -> Result<Self, FileError> {
        let start = REPLAY.check(&file)?;
        if file.len() > MAX_FILE_BYTES {
            return Err(FileError::TooLarge);
        }
        let head = Record::at(&file, start)?
            .filter(|it| it.sort == Sort::Rules)
            .ok_or(FileError::Damaged)?;
        head.read_one::<RecordedRules>(&file)?.check(rules)?;
        let (mut records, mut end, mut keyframe) = (Vec::new(), head.end(), 0);
        while let Some(record) = Record::at(&file, end)? {
            let reached = records.last().map(last_tick);
            let follows = match record.sort {
                Sort::World => reached.is_none_or(|reached| record.tick >= reached),
                Sort::Ticks => {
                    record.count > 0 && reached.is_some_and(|reached| record.tick == reached + 1)
                }
                Sort::Rules => false,
            };
            keyframe = if record.sort == Sort::World { record.tick } else { keyframe };
            let latest = keyframe + MAX_STRETCH_SECONDS * u64::from(rules.timing.tick_rate());
            if !follows || record.tick >= MAX_COUNTER || last_tick(&record) > latest {
                return Err(FileError::Damaged);
            }
            if records.len() == MAX_RECORDS {
                return Err(FileError::TooLarge);
            }
            end = record.end();
            records.push(record);
        }
        if records.is_empty() {
            return Err(FileError::Damaged);
        }
        Ok(Self {
            is_cut_short: end < file.len(),
            file,
            records,
            next_record: 0,
            ticks: Vec::new().into_iter(),
        })
    }

    pub(super) fn first_tick(&self) -> u64 {
        self.records[0].tick
    }

    pub(super) fn last_tick(&self) -> u64 {
        self.records.last().map_or(0, last_tick)
    }

    /// Winds to the last keyframe that is not after a tick.
    pub(super) fn wind_to(&mut self, tick: u64) {
        let reached = &self.records[..self.records.partition_point(|record| record.tick <= tick)];
        self.next_record =
            reached.iter().rposition(|record| record.sort == Sort::World).unwrap_or(0);
        self.ticks = Vec::new().into_iter();
    }

    /// What comes next, unless that is after the tick `until`. The playhead has `reached` a tick.
    pub(super) fn next(&mut self, reached: u64, until: u64) -> Result<Option<Next>, FileError> {
        if self.ticks.len() == 0 {
            let Some(record) =
                self.records.get(self.next_record).filter(|record| record.tick <= until)
            else {
                return Ok(None);
            };
            if record.sort == Sort::World {
                let keyframe = Some(record.read_one::<SavedWorld>(&self.file)?)
                    .filter(|it| it.tick == record.tick);
                let keyframe = keyframe.ok_or(FileError::Damaged)?;
                self.next_record += 1;
                return Ok(Some(Next::Keyframe(keyframe.into())));
            }
            self.ticks = record.read_all(&self.file)?.into_iter();
            self.next_record += 1;
        }
        Ok(if reached < until { self.ticks.next().map(Next::Tick) } else { None })
    }
}
