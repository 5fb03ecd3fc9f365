//! The settings that change what a statement means.

use super::Resolver;

impl Resolver<'_> {
    pub(super) fn nulls_sort_last(&self) -> bool {
        self.context.flag("hive.default.nulls.last", true)
    }

    pub(super) fn groups_by_position(&self) -> bool {
        self.context.flag("hive.groupby.position.alias", false) || self.positions_everywhere()
    }

    pub(super) fn orders_by_position(&self) -> bool {
        self.context.flag("hive.orderby.position.alias", true) || self.positions_everywhere()
    }

    fn positions_everywhere(&self) -> bool {
        self.context.flag("hive.groupby.orderby.position.alias", false)
    }

    pub(super) fn backticks_hold_patterns(&self) -> bool {
        self.setting_is("hive.support.quoted.identifiers", "none")
    }

    pub(super) fn generated_name(&self, position: usize) -> String {
        format!("{}{position}", self.context.setting("hive.autogen.columnalias.prefix.label").unwrap_or("_c"))
    }

    pub(super) fn reducers(&self) -> Option<usize> {
        let setting =
            ["mapreduce.job.reduces", "mapred.reduce.tasks"].iter().filter_map(|key| self.context.setting(key));
        setting.filter_map(|count| count.trim().parse().ok()).find(|&count| count > 0)
    }

    pub(super) fn setting_is(&self, key: &str, value: &str) -> bool {
        self.context.setting(key).is_some_and(|set| set.trim().eq_ignore_ascii_case(value))
    }
}
