//! `-ls`, `-du`, `-count` and `-test`, in Hadoop's layout, which programs parse.

use std::cmp::Reverse;

use chrono::DateTime;
use hive_catalog::{FileOwner, FileStatus};
use hive_serde::time::Zone;

use super::{Call, complaint, lines};
use crate::{Output, Result};

pub(super) fn ls(call: &Call) -> Result<Output> {
    let mut text = Vec::new();
    for pattern in &call.paths {
        for status in call.find(pattern)? {
            let entries = match status.is_directory && !call.has("-d") {
                true if call.has("-R") => call.dfs.walk(&status)?.split_off(1),
                true => {
                    let entries = sorted(call, call.dfs.list(&status.location)?);
                    text.extend(
                        (!entries.is_empty() && !call.has("-C")).then(|| format!("Found {} items", entries.len())),
                    );
                    entries
                }
                false => vec![status],
            };
            let zone = call.session.settings().time_zone()?;
            text.extend(entries.iter().map(|entry| ls_line(call, entry, pattern, zone)));
        }
    }
    Ok(lines(text))
}

fn sorted(call: &Call, mut entries: Vec<FileStatus>) -> Vec<FileStatus> {
    if call.has("-t") {
        entries.sort_by_key(|entry| Reverse(entry.modified));
    } else if call.has("-S") {
        entries.sort_by_key(|entry| Reverse(entry.size));
    }
    if call.has("-r") {
        entries.reverse();
    }
    entries
}

fn ls_line(call: &Call, entry: &FileStatus, pattern: &str, zone: Zone) -> String {
    let path = call.shown(&entry.location, pattern);
    if call.has("-C") {
        return path;
    }
    let permitted = |(bit, letter): (usize, char)| if entry.mode & (0o400 >> bit) == 0 { '-' } else { letter };
    let mode: String = "rwxrwxrwx".chars().enumerate().map(permitted).collect();
    let (kind, copies) = if entry.is_directory { ('d', '-') } else { ('-', '1') };
    let (user, group) = names(call, &entry.owner);
    let time = DateTime::from_timestamp_nanos(zone.to_local(entry.modified.into()) as i64).format("%Y-%m-%d %H:%M");
    format!("{kind}{mode} {copies:>3} {user} {group} {:>10} {time} {path}", size(call, entry.size))
}

/// As in Hadoop, an object belongs to whoever looks at it.
fn names(call: &Call, owner: &FileOwner) -> (String, String) {
    match owner.clone() {
        FileOwner::Ids { user, group } => (
            uzers::get_user_by_uid(user).map_or(user.to_string(), |user| user.name().display().to_string()),
            uzers::get_group_by_gid(group).map_or(group.to_string(), |group| group.name().display().to_string()),
        ),
        FileOwner::Names { user, group } => (user, group),
        FileOwner::Unknown => (call.session.shared.user.clone(), call.session.shared.user.clone()),
    }
}

pub(super) fn du(call: &Call) -> Result<Output> {
    let mut rows = Vec::new();
    for pattern in &call.paths {
        for status in call.find(pattern)? {
            let entries =
                if status.is_directory && !call.has("-s") { call.dfs.list(&status.location)? } else { vec![status] };
            for entry in entries {
                let path = call.shown(&entry.location, pattern);
                rows.push((size(call, Usage::of(call, entry)?.bytes), path));
            }
        }
    }
    let width = rows.iter().map(|(size, _)| size.len()).max().unwrap_or_default();
    Ok(lines(rows.iter().map(|(size, path)| format!("{size:width$}  {size:width$}  {path}")).collect()))
}

pub(super) fn count(call: &Call) -> Result<Output> {
    let mut text = Vec::new();
    for pattern in &call.paths {
        for status in call.find(pattern)? {
            let path = call.shown(&status.location, pattern);
            let Usage { directories, files, bytes } = Usage::of(call, status)?;
            text.push(format!("{directories:12} {files:12} {:>18} {path}", size(call, bytes)));
        }
    }
    Ok(lines(text))
}

/// Fails unless every path passes every test.
pub(super) fn test(call: &Call) -> Result<Output> {
    for status in call.find_all(&call.paths)? {
        let holds = [
            ("-d", status.is_directory),
            ("-f", !status.is_directory),
            ("-s", status.size > 0),
            ("-z", status.size == 0),
        ];
        if let Some((flag, _)) = holds.iter().find(|(flag, holds)| call.has(flag) && !holds) {
            return Err(complaint(status.location.path(), &format!("the test {flag} does not hold")));
        }
    }
    Ok(Output::none())
}

struct Usage {
    directories: usize,
    files: usize,
    bytes: u64,
}

impl Usage {
    fn of(call: &Call, top: FileStatus) -> Result<Self> {
        let (directories, files): (Vec<_>, Vec<_>) =
            call.dfs.walk(&top)?.into_iter().partition(|entry| entry.is_directory);
        Ok(Self { directories: directories.len(), files: files.len(), bytes: files.iter().map(|file| file.size).sum() })
    }
}

/// With `-h`, as in `1.5 K`; a whole number of units has no fraction.
fn size(call: &Call, bytes: u64) -> String {
    let power = bytes.max(1).ilog(1024);
    if !call.has("-h") || power == 0 {
        return bytes.to_string();
    }
    let unit = 1024u64.pow(power);
    let digits = usize::from(!bytes.is_multiple_of(unit));
    format!("{:.digits$} {}", bytes as f64 / unit as f64, char::from(b" KMGTPE"[power as usize]))
}
