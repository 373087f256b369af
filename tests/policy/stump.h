/* The smallest trees, as text for test_write_onnx. */
#ifndef SMALTO_TESTS_POLICY_STUMP_H
#define SMALTO_TESTS_POLICY_STUMP_H

/* One test of x0 against 1, with the leaves 1 (where it holds) and 2. */
#define STUMP(mode)                                                                                \
    " nodes_treeids=0,0,0 nodes_nodeids=0,1,2 nodes_featureids=0,0,0 nodes_values=1,0,0 "          \
    "nodes_truenodeids=1,0,0 nodes_falsenodeids=2,0,0 nodes_modes=" mode ",LEAF,LEAF"
#define CLASSIFIER "label,p = ml.TreeEnsembleClassifier x" STUMP("BRANCH_LEQ")
#define ONE_WEIGHT                                                                                 \
    CLASSIFIER " classlabels_int64s=3,7 class_treeids=0,0 class_nodeids=1,2 class_ids=0,0"
#define TARGETS " target_treeids=0,0 target_nodeids=1,2 target_ids=0,0 target_weights=10,20"
#define REGRESSOR(mode) "y = ml.TreeEnsembleRegressor x" STUMP(mode) TARGETS

#endif
