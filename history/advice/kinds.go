package advice

// A CauseKind says what sort of fact a [Cause] is.
type CauseKind string

// The causes that concern a comparison as a whole.
const (
	CauseSameSnapshot     CauseKind = "same_snapshot"
	CauseNamespace        CauseKind = "namespace"
	CauseScope            CauseKind = "scope"
	CauseUnknownAlgorithm CauseKind = "unknown_algorithm"
	CauseUnknownProfile   CauseKind = "unknown_profile"
	CauseProfile          CauseKind = "profile"
	CauseMode             CauseKind = "mode"
	CauseNoSuchArtifact   CauseKind = "no_such_artifact"
	CauseNoBaseline       CauseKind = "no_baseline"
	CauseNotListed        CauseKind = "not_listed"
	CauseNothingCompared  CauseKind = "nothing_compared"
	CausePaired           CauseKind = "paired"
	CauseAmbiguous        CauseKind = "ambiguous"
)

// The causes that mostly concern one dataset.
const (
	CauseFailure       CauseKind = "failure"
	CauseSkippedRows   CauseKind = "skipped_rows"
	CauseAbsentColumns CauseKind = "absent_columns"
	CauseNoHeader      CauseKind = "no_header"
	CauseNotRetained   CauseKind = "not_retained"
	CauseSelection     CauseKind = "selection"
	CauseSchema        CauseKind = "schema"
	CauseProjection    CauseKind = "projection"
	CauseKey           CauseKind = "key"
	CauseGeneration    CauseKind = "generation"
	CauseMoved         CauseKind = "moved"
	CauseRepeatedKeys  CauseKind = "repeated_keys"
	CauseRecombined    CauseKind = "recombined"
)

// The causes of an event in a timeline, and the notes of a capture.
const (
	CauseGap          CauseKind = "gap"
	CauseRevert       CauseKind = "revert"
	CauseIncomparable CauseKind = "incomparable"
	CauseSourceNote   CauseKind = "source_note"
	CauseExisted      CauseKind = "existed"
	CauseNewScope     CauseKind = "new_scope"
)

// The causes of an answer to why, and of a restore or a patch.
const (
	CauseNoLineage     CauseKind = "no_lineage"
	CauseLineage       CauseKind = "lineage"
	CauseLittleHistory CauseKind = "little_history"
	CauseAltered       CauseKind = "altered"
	CauseLeftOut       CauseKind = "left_out"
	CauseRespelled     CauseKind = "respelled"
	CauseFormat        CauseKind = "format"
	CauseFinding       CauseKind = "finding"
	CauseAddedSince    CauseKind = "added_since"
	CauseChangedSince  CauseKind = "changed_since"
)

// A HintKind says what a [Hint] proposes. Each has a script of its name in
// tests/cli/testdata/hints, which follows the advice and checks the answer.
type HintKind string

// The hints that make two snapshots comparable.
const (
	HintOneNamespace HintKind = "one_namespace"
	HintOneScope     HintKind = "one_scope"
	HintOneProgram   HintKind = "one_program"
	HintOneProfile   HintKind = "one_profile"
	HintOneMode      HintKind = "one_mode"
	HintOneSchema    HintKind = "one_schema"
	HintOneKey       HintKind = "one_key"
	HintOneSpelling  HintKind = "one_spelling"
	HintUnordered    HintKind = "unordered"
	HintMendSource   HintKind = "mend_source"
	HintLastComplete HintKind = "last_complete"
	HintAccept       HintKind = "accept"
	HintEvolve       HintKind = "evolve"
	HintAllowFirst   HintKind = "allow_first"
	HintPair         HintKind = "pair"
)

// The hints that bridge a change of schema.
const (
	HintNoHeader      HintKind = "no_header"
	HintRename        HintKind = "rename"
	HintCommonColumns HintKind = "common_columns"
	HintLogicalNames  HintKind = "logical_names"
	HintByMeaning     HintKind = "by_meaning"
	HintDeclareType   HintKind = "declare_type"
	HintCoarser       HintKind = "coarser"
)

// The hints that lead to detail.
const (
	HintKey          HintKind = "key"
	HintKeepValues   HintKind = "keep_values"
	HintResolution   HintKind = "resolution"
	HintNotThinned   HintKind = "not_thinned"
	HintDrill        HintKind = "drill"
	HintListRecords  HintKind = "list_records"
	HintListDatasets HintKind = "list_datasets"
)

// The hints that lead from a failed gate to a repair.
const (
	HintWhy            HintKind = "why"
	HintDeclareLineage HintKind = "declare_lineage"
	HintExplain        HintKind = "explain"
	HintPatch          HintKind = "patch"
	HintRestore        HintKind = "restore"
	HintAllowInexact   HintKind = "allow_inexact"
	HintReadBack       HintKind = "read_back"
)

// The hints about the store.
const (
	HintCreateStore HintKind = "create_store"
	HintLockTimeout HintKind = "lock_timeout"
	HintAnotherID   HintKind = "another_id"
	HintVerify      HintKind = "verify"
	HintRepair      HintKind = "repair"
)
