"""Wrangling that does not leak."""

import hashlib

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import KNNImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, RobustScaler, TargetEncoder

from tests.benchmarks.wrangling.tables import air, homes, on, penguins, staff, states, train, visits

BODY = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
c = pl.col
TRAINS = c("set") == "train"


@on(staff)
def ratios_and_flags(d):
    return d.assign(
        loyal=d["YearsAtCompany"] / (1 + d["TotalWorkingYears"]),
        travels=d["BusinessTravel"] != "Non-Travel",
    )


@on(staff)
def mapped_strictly(d):
    return d.assign(overtime=d["OverTime"].map({"Yes": 1, "No": 0}).astype(int))


@on(staff)
def polars_mapped_strictly(d):
    return d.with_columns(c("Gender").replace_strict({"Male": 0, "Female": 1}))


@on(staff)
def hashed_role(d):
    return d.assign(
        bucket=d["JobRole"].map(lambda role: hashlib.md5(role.encode()).digest()[0] % 8)
    )


@on(staff)
def polynomial_terms(d):
    terms = PolynomialFeatures(include_bias=False).set_output(transform="pandas")
    return terms.fit_transform(d[["Age", "DailyRate", "DistanceFromHome"]])


@on(staff)
def column_transformer_on_training_rows(d):
    steps = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["JobRole", "Department"]),
        (RobustScaler(), ["Age", "MonthlyIncome"]),
    )
    return steps.set_output(transform="pandas").fit(train(d)).transform(d)


@on(staff)
def clusters_of_training_rows(d):
    model = KMeans(4, n_init=1, random_state=0).fit(train(d)[["Age", "YearsAtCompany"]])
    return d.assign(cluster=model.predict(d[["Age", "YearsAtCompany"]]))


@on(staff)
def most_correlated_in_training(d):
    strength = train(d).select_dtypes("number").corr()["left"].drop("left").abs()
    return d[[*strength.nlargest(5).index, "left"]]


@on(staff)
def majority_thinned_in_training(d):
    stayed = train(d).query("left == 0").sample(frac=0.7, random_state=0)
    return d.drop(stayed.index)


@on(staff)
def polars_minority_repeated_in_training(d):
    return pl.concat([d, d.filter(TRAINS & (c("left") == 1))])


@on(staff)
def declared_dummies(d):
    kinds = pd.Categorical(
        d["MaritalStatus"].where(d["MaritalStatus"].isin(["Single", "Married"])),
        ["Single", "Married"],
    )
    return d.join(pd.get_dummies(pd.Series(kinds, d.index), prefix="is"))


@on(staff)
def lazy_frequency_in_training(d):
    shares = d.filter(TRAINS).group_by("JobRole").agg(n=pl.len())
    return d.join(shares, on="JobRole", how="left").select("Age", "DailyRate", "left", "n")


@on(staff)
def seeded_subsample(d):
    return d[d["Age"] < 55].sample(frac=0.5, random_state=3)


@on(staff)
def long_form(d):
    return d.reset_index(names="person").melt(["person", "left", "set"], ["Age", "DailyRate"])


@on(penguins)
def neighbours_from_training_rows(d):
    d[BODY] = KNNImputer().fit(train(d)[BODY]).transform(d[BODY])
    return d


@on(penguins)
def tidied_names_and_text(d):
    d = d.dropna(subset=BODY).rename(columns=lambda name: name.removesuffix("_mm"))
    return d.assign(island=d["island"].str.upper(), sex=d["sex"].fillna("unknown"))


@on(penguins, labels="code")
def polars_coded_target(d):
    codes = {"Adelie": 0, "Chinstrap": 1, "Gentoo": 2}
    return d.with_columns(code=c("species").replace_strict(codes)).drop("species")


@on(penguins)
def rows_normalised(d):
    return d[BODY].div(d[BODY].sum(axis=1), axis=0).assign(species=d["species"])


@on(penguins)
def filtered_in_sql(d):
    query = """SELECT species, bill_length_mm / bill_depth_mm AS shape, body_mass_g
               FROM d WHERE year > 2007 ORDER BY 2"""
    return duckdb.connect().from_df(d.drop(columns="set")).query("d", query).df()


@on(visits)
def change_since_first_visit(d):
    return d.assign(rise=d["bili"] - d.sort_values("day").groupby("id")["bili"].transform("first"))


@on(visits)
def polars_carried_forward(d):
    return d.sort("id", "day").with_columns(
        c("chol").forward_fill().over("id"), visit=pl.int_range(pl.len()).over("id")
    )


@on(visits)
def last_visit_only(d):
    return d.sort_values("day").drop_duplicates("id", keep="last")


@on(visits, key="id")
def polars_one_row_a_patient(d):
    return d.group_by("id").agg(c("albumin").mean(), c("bili").max(), visits=pl.len())


@on(visits)
def regulars_only(d):
    return d.groupby("id").filter(lambda own: len(own) >= 3)


@on(visits)
def prediction_of_a_fit(d):
    model = LinearRegression().fit(train(d)[["age", "bili"]], train(d)["albumin"])
    return d.assign(expected=model.predict(d[["age", "bili"]]))


@on(homes)
def encoder_fitted_on_train(train, valid):
    encoder = TargetEncoder(target_type="continuous", cv=KFold(5))
    return (
        train.assign(area=encoder.fit_transform(train[["zip"]], train["price"])),
        valid.assign(area=encoder.transform(valid[["zip"]])),
    )


@on(homes)
def polars_clipped_to_train(train, valid):
    low, high = train["sqft"].quantile(0.05), train["sqft"].quantile(0.95)
    return [side.with_columns(c("sqft").clip(int(low), int(high))) for side in (train, valid)]


@on(homes)
def dummies_aligned_to_train(train, valid):
    train, valid = (pd.get_dummies(side, columns=["type"]) for side in (train, valid))
    return train, valid.reindex(columns=train.columns, fill_value=False)


@on(homes)
def outliers_dropped_from_train(train, valid):
    return train[train["price"] < train["price"].quantile(0.98)], valid


@on(homes)
def distance_from_the_centre(d):
    return d.assign(km=111 * np.hypot(d["latitude"] - 38.58, 0.78 * (d["longitude"] + 121.49)))


@on(states)
def lags_by_merge(d):
    earlier = d[["state", "year", "sales"]].assign(year=d["year"] + 1)
    return d.merge(earlier, "left", ["state", "year"], suffixes=("", "_before"))


@on(states)
def expanding_mean_of_the_past(d):
    return d.assign(
        usual=d.groupby("state")["sales"].transform(lambda own: own.shift().expanding().mean())
    )


@on(states)
def polars_last_years_national_total(d):
    totals = d.group_by("year").agg(nation=c("sales").sum()).with_columns(c("year") + 1)
    return d.join(totals, on="year", how="left")


@on(states)
def indexed_to_the_first_year(d):
    return d.assign(
        index=d["price"] / d.groupby("state")["price"].transform("first"),
        real=d["price"] / d["cpi"],
    )


@on(states)
def lazy_scaled_within_each_year(d):
    return d.with_columns(z=((c("ndi") - c("ndi").mean()) / c("ndi").std()).over("year"))


@on(states, labels="next_sales")
def polars_label_by_lead(d):
    return d.with_columns(next_sales=c("sales").shift(-1).over("state")).drop_nulls("next_sales")


@on(air)
def trailing_window_by_time(d):
    d = d.set_index("date")
    return d.assign(
        warm=d["Temp"].rolling("7D", closed="left").mean(), gusts=d["Wind"].rolling(5).std()
    )


@on(air)
def days_since_a_reading(d):
    seen = d["date"].where(d["Ozone"].notna()).ffill()
    return d.assign(stale=(d["date"] - seen).dt.days, Ozone=d["Ozone"].ffill())


@on(air)
def polars_calendar_and_records(d):
    day = c("date").dt.ordinal_day()
    return d.with_columns(season=(day / 58).sin(), record=c("Wind") >= c("Wind").cum_max())


@on(air)
def complete_rows_differenced(d):
    d = d.dropna().reset_index(drop=True)
    return d.assign(rise=d["Ozone"].diff(), number=d.index)


@on(air, key="date")
def weekly_means(d):
    weeks = d.groupby(d["date"].dt.to_period("W"))
    return weeks.agg(
        date=("date", "max"), Wind=("Wind", "mean"), Temp=("Temp", "mean")
    ).reset_index(drop=True)


@on(air, gap="2d")
def lags_beyond_the_gap(d):
    return d.assign(lag=d["Temp"].shift(3), mean=d["Temp"].shift(3).rolling(4).mean())
