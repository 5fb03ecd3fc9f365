//! The end of a file, which describes the rest: stripe statistics, footer, postscript, and the postscript's length.

use std::ops::Range;
use std::sync::Arc;

use orc_rust::proto::{self, CalendarKind, CompressionKind};
use prost::Message;

use super::stream::Stream;
use crate::calendar::Calendar;
use crate::format::FileBytes;
use crate::orc::MAGIC;
use crate::orc::codec::{Codec, MAX_BLOCK_SIZE};
use crate::orc::schema::Node;
use crate::reading::{CachedEnd, damaged, unrecognized};
use crate::time::Zone;
use crate::{Error, Result};

/// What to assume of a file that does not say.
#[derive(Debug, Clone, Copy)]
pub(in crate::orc) struct Defaults {
    pub calendar: Calendar,
    pub zone: Zone,
}

pub(super) struct Tail {
    file: Arc<dyn FileBytes>,
    codec: Codec,
    stripe_statistics: Range<u64>,
    pub footer: proto::Footer,
    pub root: Node,
    /// Counts the faults that the writer has had fixed.
    pub writer_version: u32,
    pub calendar: Calendar,
    pub default_zone: Zone,
}

impl Tail {
    pub fn read(file: Arc<dyn FileBytes>, defaults: Defaults) -> Result<Self> {
        let file: Arc<dyn FileBytes> = Arc::new(CachedEnd::new(file)?);
        let (postscript, footer_end) = read_postscript(&*file)?;
        let kind = CompressionKind::try_from(postscript.compression.unwrap_or_default());
        let codec = Codec {
            kind: kind.map_err(|_| damaged("its compression is unknown"))?,
            block_size: postscript
                .compression_block_size
                .map_or(256 << 10, |size| size as usize)
                .min(MAX_BLOCK_SIZE + 1),
        };
        let before = |end: u64, length| end.checked_sub(length).ok_or_else(|| damaged("its start is missing"));
        let footer_start = before(footer_end, postscript.footer_length())?;
        let stripe_statistics = before(footer_start, postscript.metadata_length())?..footer_start;
        let footer: proto::Footer = Stream::new(file.clone(), codec, footer_start..footer_end).message("its footer")?;
        if postscript.version.first().is_some_and(|major| *major > 0) || footer.encryption.is_some() {
            return Err(Error::Unsupported(format!("the encrypted or experimental ORC of {}", file.path())));
        }
        check_stripes(&footer, stripe_statistics.start)?;
        let calendar = match footer.calendar() {
            // Only Java's writer, which has the number 0, ever used the hybrid calendar.
            CalendarKind::UnknownCalendar if footer.writer() > 0 => Calendar::Proleptic,
            CalendarKind::UnknownCalendar => defaults.calendar,
            kind => Calendar::proleptic_if(kind == CalendarKind::ProlepticGregorian),
        };
        let (root, writer_version) = (Node::from_proto(&footer.types)?, postscript.writer_version());
        Ok(Self { file, codec, stripe_statistics, footer, root, writer_version, calendar, default_zone: defaults.zone })
    }

    pub fn stream(&self, range: Range<u64>) -> Stream {
        Stream::new(self.file.clone(), self.codec, range)
    }

    /// Empty for files that have none.
    pub fn stripe_statistics(&self) -> Result<Vec<proto::StripeStatistics>> {
        let metadata: proto::Metadata =
            self.stream(self.stripe_statistics.clone()).message("its list of statistics")?;
        Ok(Some(metadata.stripe_stats).filter(|all| all.len() == self.footer.stripes.len()).unwrap_or_default())
    }
}

/// Also returns where the postscript starts.
fn read_postscript(file: &dyn FileBytes) -> Result<(proto::PostScript, u64)> {
    let size = file.size();
    let end = file.read(size.saturating_sub(256)..size)?;
    let found = end.split_last().and_then(|(length, rest)| {
        let bytes = rest.get(rest.len().checked_sub(usize::from(*length))?..)?;
        Some((proto::PostScript::decode(bytes).ok()?, size - 1 - u64::from(*length)))
    });
    // The first writers put the magic only at the start.
    let starts_as_orc = || file.read(0..size.min(MAGIC.len() as u64)).map(|start| start == MAGIC.as_bytes());
    match found {
        Some(found) if found.0.footer_length() > 0 && (found.0.magic() == MAGIC || starts_as_orc()?) => Ok(found),
        _ => Err(unrecognized(file, MAGIC.as_bytes(), "ORC")),
    }
}

/// Stripes must lie in order inside the file, and hold the rows that the footer counts.
fn check_stripes(footer: &proto::Footer, content_end: u64) -> Result<()> {
    let end = footer.stripes.iter().try_fold(0, |end, stripe| {
        let lengths = [stripe.index_length(), stripe.data_length(), stripe.footer_length()];
        lengths.into_iter().try_fold(stripe.offset(), u64::checked_add).filter(|_| stripe.offset() >= end)
    });
    let rows = footer.stripes.iter().try_fold(0, |rows: u64, stripe| rows.checked_add(stripe.number_of_rows()));
    match end.is_some_and(|end| end <= content_end) && rows == Some(footer.number_of_rows()) {
        true => Ok(()),
        false => Err(damaged("its list of stripes does not match the file")),
    }
}
