"""Wrangling that leaks."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import KNNImputer
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import OrdinalEncoder, QuantileTransformer, RobustScaler, TargetEncoder

from tests.benchmarks.wrangling.tables import air, homes, on, penguins, staff, states, train, visits

OWN, AHEAD, OTHERS, FITTED = "own_target", "look_ahead", "held_out_target", "fitted_on_all"
BODY = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
c = pl.col


@on(staff, {"pay": FITTED})
def robust_scaled(d):
    return d.assign(pay=RobustScaler().fit_transform(d[["MonthlyIncome"]])[:, 0])


@on(staff, {"pay": FITTED})
def quantile_mapped(d):
    return d.assign(pay=QuantileTransformer(n_quantiles=50).fit_transform(d[["MonthlyIncome"]]))


@on(staff, {"role": FITTED})
def ordinal_codes(d):
    return d.assign(role=OrdinalEncoder().fit_transform(d[["JobRole"]]))


@on(staff, {"role": FITTED})
def factorized(d):
    return d.assign(role=pd.factorize(d["JobRole"])[0])


@on(staff, {"share": FITTED})
def polars_frequency(d):
    return d.select("Age", "left", share=pl.len().over("JobRole") / pl.len())


@on(staff, {"bin": FITTED})
def equal_width_bins(d):
    return d.assign(bin=pd.cut(d["DistanceFromHome"], 5, labels=False))


@on(staff, {"senior": FITTED})
def lazy_above_the_median(d):
    return d.with_columns(senior=c("YearsAtCompany") > c("YearsAtCompany").median())


@on(staff, {"cluster": FITTED})
def clustered(d):
    model = KMeans(4, n_init=1, random_state=0)
    return d.assign(cluster=model.fit_predict(d[["Age", "YearsAtCompany"]]))


@on(staff, {"(rows)": FITTED})
def isolated_rows_dropped(d):
    forest = IsolationForest(n_estimators=10, contamination=0.05, random_state=0)
    return d[forest.fit_predict(d[["Age", "MonthlyIncome"]]) == 1]


@on(staff, {"(columns)": FITTED})
def constant_columns_dropped(d):
    numbers = d.select_dtypes("number").drop(columns="left")
    return d[[*VarianceThreshold(5).fit(numbers).get_feature_names_out(), "left"]]


@on(penguins, dict.fromkeys(BODY, FITTED))
def neighbours_imputed(d):
    d[BODY] = KNNImputer().fit_transform(d[BODY])
    return d


@on(penguins, {"sex": FITTED})
def polars_commonest_sex(d):
    return d.with_columns(c("sex").fill_null(c("sex").drop_nulls().mode().sort().first()))


@on(penguins, {"z": FITTED})
def scaled_in_sql(d):
    query = (
        "SELECT island, species, bill_length_mm, body_mass_g - avg(body_mass_g) OVER () AS z FROM d"
    )
    return duckdb.connect().from_df(d.drop(columns="set")).query("d", query).df()


@on(visits, {"chol": FITTED})
def filled_by_stage(d):
    return d.assign(chol=d["chol"].fillna(d.groupby("stage")["chol"].transform("median")))


@on(homes, {"size": FITTED})
def scaled_on_both_sides(train, valid):
    every = pd.concat([train, valid])["sqft"]
    return [
        side.assign(size=(side["sqft"] - every.mean()) / every.std()) for side in (train, valid)
    ]


@on(staff, {"woe": OWN})
def weight_of_evidence(d):
    counts = pd.crosstab(d["JobRole"], d["left"]) + 0.5
    shares = counts / counts.sum()
    return d.assign(woe=d["JobRole"].map(np.log(shares[1] / shares[0])))


# The folds are stratified, so a row's own target decides which it is in.
@on(staff, {"role": OTHERS})
def cross_fitted_over_all_rows(d):
    return d.assign(role=TargetEncoder(cv=KFold(5)).fit_transform(d[["JobRole"]], d["left"]))


@on(staff, {"(columns)": OTHERS})
def most_correlated(d):
    strength = d.select_dtypes("number").corr()["left"].drop("left").abs()
    return d[[*strength.nlargest(5).index, "left"]]


@on(staff, {"(columns)": OTHERS})
def lasso_selected(d):
    x = d.select_dtypes("number").drop(columns="left").astype(float)
    weights = Lasso(0.01).fit((x - x.mean()) / (x.std() + 1e-9), d["left"]).coef_
    return d[[*x.columns[weights != 0], "left"]]


@on(staff, {"(rows)": OWN})
def minority_repeated(d):
    return pd.concat([d, *[d[d["left"] == 1]] * 4], ignore_index=True)


@on(staff, {"weight": OWN})
def polars_class_weights(d):
    return d.with_columns(weight=1 / pl.len().over("left"))


@on(penguins, {"gap": OWN})
def distance_from_own_species(d):
    return d.assign(gap=d["body_mass_g"] - d.groupby("species")["body_mass_g"].transform("mean"))


@on(penguins, {"sex": OWN})
def polars_filled_by_species(d):
    return d.with_columns(c("sex").fill_null(c("species") + " of no known sex"))


@on(visits, {"usual": OWN})
def patients_own_mean(d):
    return d.merge(d.groupby("id", as_index=False).agg(usual=("albumin", "mean")), on="id")


@on(visits, {"residual": OWN})
def residual_of_a_fit(d):
    model = LinearRegression().fit(train(d)[["age", "bili"]], train(d)["albumin"])
    return d.assign(residual=d["albumin"] - model.predict(d[["age", "bili"]]))


@on(visits, {"(rows)": OWN})
def lazy_extreme_targets_trimmed(d):
    return d.filter(c("albumin").is_between(2.5, 4.5))


@on(homes, {"area": OWN})
def validation_encodes_itself(train, valid):
    return tuple(
        side.assign(area=side.groupby("zip")["price"].transform("median"))
        for side in (train, valid)
    )


@on(homes, {"tier": OWN})
def polars_cities_ranked_by_price(d):
    ranks = d.group_by("city").agg(c("price").mean()).select("city", tier=c("price").rank())
    return d.join(ranks, on="city").select("beds", "sqft", "latitude", "tier")


@on(states, {"change": OWN})
def differenced_target(d):
    return d.assign(change=d.groupby("state")["sales"].diff())


@on(states, {"smooth": OWN})
def polars_unshifted_exponential_mean(d):
    return d.with_columns(smooth=c("sales").ewm_mean(alpha=0.3).over("state"))


@on(states, {"nation": OWN})
def this_years_national_total(d):
    return d.assign(nation=d.groupby("year")["sales"].transform("sum"))


@on(states, {"neighbour": AHEAD})
def sorted_by_year_and_shifted(d):
    d = d.sort_values(["year", "state"])
    return d.assign(neighbour=d["sales"].shift())


@on(states, {"lag": AHEAD})
def polars_lag_of_a_descending_sort(d):
    return d.sort("year", descending=True).with_columns(lag=c("price").shift().over("state"))


@on(states, {"index": AHEAD})
def indexed_to_the_last_year(d):
    return d.assign(index=d["price"] / d.groupby("state")["price"].transform("last"))


@on(states, {"detrended": AHEAD})
def detrended(d):
    return d.assign(detrended=d["ndi"] - np.polyval(np.polyfit(d["year"], d["ndi"], 1), d["year"]))


@on(states, {"(rows)": AHEAD})
def lazy_survivors_only(d):
    return d.filter(c("pop").last().over("state") > 2_000)


@on(air, {"Ozone": AHEAD})
def interpolated_in_time(d):
    return (
        d.set_index("date").assign(Ozone=lambda own: own["Ozone"].interpolate("time")).reset_index()
    )


@on(air, {"week": AHEAD})
def weekly_mean_spread_back(d):
    return d.assign(week=d.groupby(pd.Grouper(key="date", freq="W"))["Wind"].transform("mean"))


@on(air, {"filtered": AHEAD})
def convolved(d):
    return d.assign(filtered=np.convolve(d["Wind"], [0.25, 0.5, 0.25], "same"))


@on(air, {"rest": AHEAD})
def polars_wind_still_to_come(d):
    return d.select("date", "Temp", rest=c("Wind").cum_sum(reverse=True))


@on(air, {"slope": AHEAD})
def central_differences(d):
    return d.assign(slope=np.gradient(d["Wind"]))


@on(air, {"lag": AHEAD}, gap="2d")
def lag_inside_the_gap(d):
    return d.assign(lag=d["Temp"].shift(1), safe=d["Temp"].shift(3))
