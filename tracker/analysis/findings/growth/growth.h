/* Memory that keeps rising while the job repeats itself. Summaries store the numbers of its facts.
 */
#ifndef TRACKER_ANALYSIS_FINDINGS_GROWTH_GROWTH_H
#define TRACKER_ANALYSIS_FINDINGS_GROWTH_GROWTH_H

enum fact {
    FACT_SHAPE = 0,
    FACT_GAIN = 1,  /* bytes, over the steps and the time that follow */
    FACT_STEPS = 2, /* 0 unless it rose step by step */
    FACT_TIME = 3,
    FACT_BLOCKS = 4,
    FACT_ROOM = 5, /* how much more it could gain, or UNKNOWN */
    FACT_ENDED = 6,
    FACT_OTHER_SITES = 7,
    FACT_SAVES = 8,          /* of the peak, if it were not kept; 0 if that is not known */
    FACT_IN_ROUNDS = 9,      /* FACT_STEPS counts rounds of a loop that has no steps */
    FACT_OTHER_HOLDERS = 10, /* 1 if the holder has only a part */
    FACT_SEARCHED = 11,      /* its bytes at the latest search */
};

enum shape {
    MORE_BLOCKS = 0,
    MORE_TENSORS = 1,
    LARGER_BLOCK = 2,
    MORE_OVERHEAD =
        3 /* plus its cause; FACT_OTHER_SITES is then whether others have a part in it */
};

#endif
